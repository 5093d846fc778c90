// The names of Intel's single dynamic library, which the recipe lists. They are only for the
// linker, since the loader looks in Intel's library first. So all functions share one instruction.
__asm__(
    ".macro function name\n"
    ".globl \\name\n.type \\name, @function\n\\name:\n"
    ".endm\n"
    ".macro variable name, size\n"
    ".pushsection .bss\n.balign 16\n.globl \\name\n.type \\name, @object\n.size \\name, \\size\n"
    "\\name: .zero \\size\n.popsection\n"
    ".endm\n"
    ".pushsection .text\n"
// Not the assembler's .include, which ccache and distcc do not see.
#include "single-library.h"
    "ud2\n.popsection\n");
