#include <stdio.h>

int main(void) {
    long limit, best = 1, longest = 0;
    if (scanf("%ld", &limit) != 1) return 1;
    for (long start = 1; start < limit; start++) {
        long steps = 0;
        for (long n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
        if (steps > longest) best = start, longest = steps;
    }
    printf("%ld\n", best);
}
