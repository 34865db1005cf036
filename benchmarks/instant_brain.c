// A Gomocup brain that answers at once, so that a match measures only its referee.
// Its move follows from the stones and its argument, so every referee gets the same games.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIZE = 20 };

static int size;
static char taken[MOST_SIZE * MOST_SIZE];
static uint64_t stones;

static uint64_t mixed(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

static void clear(void) {
    memset(taken, 0, sizeof taken);
    stones = 0;
}

static void place(int cell) {
    taken[cell] = 1;
    stones ^= mixed((uint64_t)cell + 1);
}

static void answer(uint64_t style) {
    int cell = (int)(mixed(stones + style) % (uint64_t)(size * size));
    while (taken[cell]) cell = (cell + 1) % (size * size);
    place(cell);
    printf("%d,%d\n", cell % size, cell / size);
}

int main(int count, char **arguments) {
    uint64_t style = count > 1 ? strtoull(arguments[1], NULL, 10) : 0;
    char line[256];
    int x, y;
    while (fgets(line, sizeof line, stdin) && strncmp(line, "END", 3)) {
        if (!strncmp(line, "INFO", 4)) continue;
        if (sscanf(line, "TURN %d,%d", &x, &y) == 2) {
            place(y * size + x);
            answer(style);
        } else if (sscanf(line, "%d,%d", &x, &y) == 2) {
            place(y * size + x);
        } else if (!strncmp(line, "BEGIN", 5) || !strncmp(line, "DONE", 4)) {
            answer(style);
        } else if (!strncmp(line, "BOARD", 5)) {
            clear();
        } else if (!strncmp(line, "RESTART", 7) || sscanf(line, "START %d", &size) == 1) {
            clear();
            puts(size <= MOST_SIZE ? "OK" : "ERROR the board is too large");
        } else {
            puts(strncmp(line, "ABOUT", 5) ? "UNKNOWN" : "name=\"instant\", version=\"1\"");
        }
        fflush(stdout);
    }
    return 0;
}
