// Plays the first legal move.
#include <math.h>
#include <stdio.h>

int main(void) {
    int row, column, count;
    while (scanf("%d %d %d", &row, &column, &count) == 3) {
        for (int i = 0; i < count && scanf("%d %d", &row, &column) == 2; i++)
            if (i == 0) printf("%d %d c\n", row, column);
        fprintf(stderr, "%f\n", log(count));
        fflush(stdout);
    }
}
