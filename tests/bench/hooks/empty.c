/* Hooks that do nothing: what tracing that is switched off is compared with. */
void __cyg_profile_func_enter(void *function, void *call)
{
    (void)function;
    (void)call;
}

void __cyg_profile_func_exit(void *function, void *call)
{
    (void)function;
    (void)call;
}

void __fentry__(void)
{
}

void __return__(void)
{
}
