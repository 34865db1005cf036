// Plays the first legal move, with what strong CodinGame bots use: threads, AVX2 and 800 MB.
#include <cstdio>
#include <thread>
#ifdef __AVX2__
#define INSTRUCTIONS "avx2"
#else
#define INSTRUCTIONS "plain"
#endif
#ifndef __OPTIMIZE__
#error "not optimised"
#endif

static volatile char table[800'000'000];

int main() {
    std::thread([] {
        for (size_t i = 0; i < sizeof table; i += 4096) table[i] = 1;
    }).join();
    int row, column, count;
    while (std::scanf("%d %d %d", &row, &column, &count) == 3) {
        for (int i = 0; i < count && std::scanf("%d %d", &row, &column) == 2; i++)
            if (i == 0) std::printf("%d %d cpp " INSTRUCTIONS "\n", row, column);
        std::fflush(stdout);
    }
}
