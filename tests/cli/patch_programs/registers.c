/* A caller that keeps values in every register across its calls, as GCC may where it sees that the
 * callee leaves them alone. Each callee only seems to have no use for one of them. */
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.p2align 5\n.type " #name ", @function\n" #name ": .cfi_startproc\n" body      \
            "\n.nops 8\nret\n.cfi_endproc\n.size " #name ", . - " #name)

FUNCTION(writes_none, ".nops 8");
FUNCTION(writes_one, "mov $5, %r9d");
FUNCTION(reads_first, "lea 1(%rcx), %ecx");
FUNCTION(reads_as_index, "lea (,%rdx,2), %edx");
FUNCTION(reads_unseen, "cltq\nmov $1, %al\nmov %rax, %r8\nmov $3, %eax");
FUNCTION(writes_a_byte, "mov $1, %al\n.nops 4");
FUNCTION(writes_maybe, "cmp %edi, %edi\ncmovne %rsi, %rax");
FUNCTION(writes_unless_taken, "cmp %edi, %edi\n.nops 4\nje 1f\nmov $1, %eax\n1:");
FUNCTION(writes_if_taken, "cmp %edi, %edi\n.nops 4\njne 1f\n.nops 8\nret\n1: mov $1, %eax");
FUNCTION(callee_reads, ".nops 8\ncall reads_first\n.nops 8\nmov %rcx, %rsi\nmov $1, %ecx");

#define CALL(name)                                                                                 \
    __asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"                         \
                     "lea 77(%0), %%\\r\n.endr\n"                                                  \
                     "call " #name "\n"                                                            \
                     ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"                         \
                     "imul $31, %0\nadd %%\\r, %0\n.endr"                                          \
                     : "+b"(sum)                                                                   \
                     :                                                                             \
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc",          \
                       "memory")

int main(void)
{
    unsigned long sum = 1;
    for (int i = 0; i < 300000; i++) {
        CALL(writes_none);
        CALL(writes_one);
        CALL(reads_first);
        CALL(reads_as_index);
        CALL(reads_unseen);
        CALL(writes_a_byte);
        CALL(writes_maybe);
        CALL(writes_unless_taken);
        CALL(writes_if_taken);
        CALL(callee_reads);
    }
    printf("%lu\n", sum);
    return 0;
}
