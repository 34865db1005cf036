package ninefold

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const defaultServer = "127.0.0.1:9981"

var (
	addressPattern = regexp.MustCompile(`^(?:unix:(.+)|(?:\[[[:xdigit:]:.]+\]|[\w.-]+):(\d+))$`)
	tokenPattern   = regexp.MustCompile(`^[!-~]*$`)
)

// endpoint is where the arena is, and who is calling.
type endpoint struct {
	address     string
	socketPath  string
	token       string
	credentials credentials.TransportCredentials
}

func findEndpoint(options Options) (*endpoint, error) {
	address := cmp.Or(options.Server, setting("NINEFOLD_SERVER"), defaultServer)
	parts := addressPattern.FindStringSubmatch(address)
	if parts == nil || parts[1] == "" && !isPort(parts[2]) {
		return nil, fmt.Errorf("%w: NINEFOLD_SERVER is %q; write HOST:PORT or unix:PATH",
			ErrSetting, address)
	}
	token := cmp.Or(options.Token, setting("NINEFOLD_TOKEN"))
	if !tokenPattern.MatchString(token) {
		return nil, fmt.Errorf("%w: NINEFOLD_TOKEN is not one word of ASCII; copy it again",
			ErrSetting)
	}
	transport, err := findCredentials(options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	return &endpoint{address, parts[1], token, transport}, nil
}

func findCredentials(options Options) (credentials.TransportCredentials, error) {
	if path := cmp.Or(options.TLSCA, setting("NINEFOLD_TLS_CA")); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read NINEFOLD_TLS_CA: %w", err)
		}
		// Editors may save it with a byte order mark, or as UTF-16.
		text := strings.ReplaceAll(strings.ToValidUTF8(string(pem), ""), "\x00", "")
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(text, "\ufeff"))) {
			return nil, fmt.Errorf("NINEFOLD_TLS_CA must name a PEM certificate; %s is none", path)
		}
		return credentials.NewTLS(&tls.Config{RootCAs: roots}), nil
	}
	switch word := strings.ToLower(setting("NINEFOLD_TLS")); {
	case options.TLS || word == "1" || word == "true":
		return credentials.NewTLS(&tls.Config{}), nil
	case word == "" || word == "0" || word == "false":
		return insecure.NewCredentials(), nil
	default:
		return nil, fmt.Errorf("NINEFOLD_TLS is %q; set it to 1 or 0", word)
	}
}

func (e *endpoint) connect() (*grpc.ClientConn, error) {
	transport := grpc.WithTransportCredentials(e.credentials)
	if e.socketPath == "" {
		return grpc.NewClient("passthrough:///"+e.address, transport)
	}
	// gRPC would read the path as a URL, in which % and # mean something else.
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", e.socketPath)
	}
	return grpc.NewClient("passthrough:///localhost", transport, grpc.WithContextDialer(dial))
}

// welcomeTimeout is 0, for none, on a unix socket: a hosted bot may be paused there for any time
// before it reads the welcome.
func (e *endpoint) welcomeTimeout() time.Duration {
	if e.socketPath != "" {
		return 0
	}
	return 10 * time.Second
}

func (e *endpoint) authorise(ctx context.Context) context.Context {
	if e.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+e.token)
}

func setting(name string) string {
	return strings.Trim(os.Getenv(name), " \t\r\n\ufeff")
}

func isPort(digits string) bool {
	port, err := strconv.ParseUint(digits, 10, 16)
	return err == nil && port > 0
}
