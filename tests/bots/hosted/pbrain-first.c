// A Gomocup brain that takes the first free cell. It needs its own name and its own folder.
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    if (count < 1 || !strstr(arguments[0], "/pbrain-first") || !fopen("weights.txt", "r")) return 3;
    static char taken[20][20], line[200];
    int size = 0, x, y;
    while (fgets(line, sizeof line, stdin)) {
        int is_turn = !strncmp(line, "BEGIN", 5) || !strncmp(line, "DONE", 4);
        if (sscanf(line, "START %d", &size) == 1) puts("OK");
        if (sscanf(line, "%d,%d", &x, &y) == 2) taken[y][x] = 1;
        if (sscanf(line, "TURN %d,%d", &x, &y) == 2) is_turn = taken[y][x] = 1;
        for (int cell = 0; is_turn; cell++) {
            if (!taken[y = cell / size][x = cell % size]) {
                taken[y][x] = 1;
                printf("%d,%d\n", x, y);
                is_turn = 0;
            }
        }
        fflush(stdout);
    }
}
