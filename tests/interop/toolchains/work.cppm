export module work;

volatile int sink;

export [[gnu::noinline]] int in_module(int value)
{
    sink = value;
    return sink;
}

export [[gnu::noinline]] int also_in_module(int value)
{
    sink = value + 1;
    return sink;
}
