#ifndef TESTS_CLI_ONE_CPU_SUPPORT_H
#define TESTS_CLI_ONE_CPU_SUPPORT_H

/* Keeps all that the test starts from now on to one CPU. The kernel has room for some 40 ms of
 * samples, so a program that ran on while callsight's CPU was stalled would lose some. */
void stay_on_one_cpu(void);

#endif
