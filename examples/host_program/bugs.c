/* The switch that plants a bug. Search the other files for a constant to see what it does. */
#include <stdio.h>
#include <string.h>

#include "device.h"

#define AS_ROW(constant, name, effect) {constant, name, effect},
static const struct {
    Bug bug;
    const char *name, *effect;
} ROWS[] = {BUGS(AS_ROW)};
enum { ROW_COUNT = sizeof ROWS / sizeof *ROWS };

Bug bug = NO_BUG;

bool plant_bug(const char *name) {
    for (int row = 0; row < ROW_COUNT; row++)
        if (!strcmp(name, ROWS[row].name)) {
            bug = ROWS[row].bug;
            return true;
        }
    return false;
}

void list_bugs(void) {
    for (int row = 0; row < ROW_COUNT; row++) printf("%-18s %s\n", ROWS[row].name, ROWS[row].effect);
}
