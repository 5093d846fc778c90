#include <stdio.h>

long pivots(void);

int main(void) { printf("%ld\n", pivots()); }
