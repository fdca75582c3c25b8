# The runtime as a shared library, for programs that link it or load it with dlopen. It is never
# unloaded, so that it can see the process end.
all: $(BUILD)/libcallsight.so

# Whichever spelling this compiler takes, if any: see docs/runtime.md.
JUMP_ALIGNMENT = $(shell for flag in -mbranches-within-32B-boundaries \
    -Wa,-mbranches-within-32B-boundaries; do \
    $(CC) -Werror $$flag -x c -c -o $(BUILD)/trial.o - </dev/null 2>/dev/null && echo $$flag && break; \
    done; rm -f $(BUILD)/trial.o)

$(BUILD)/runtime/library.o: runtime/trace.c $(wildcard runtime/*.h runtime/*/*.h runtime/*/*/*.h)
	@echo "  compile $< for the library"
	@mkdir -p $(@D)
	@$(COMPILE) $(CPPFLAGS) $(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) -O2 -fPIC -fno-plt \
	    -fno-lto -fno-stack-protector $(JUMP_ALIGNMENT) -DCALLSIGHT_LIBRARY -c -o $@ $<

$(BUILD)/libcallsight.so: $(BUILD)/runtime/library.o
	@echo "  link    $@"
	@$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -pthread \
	    -Wl,-soname,libcallsight.so,-z,nodelete,-z,now -o $@.new $< && mv $@.new $@
