# The runtime as a shared library, for programs that link it or load it with dlopen. It is never
# unloaded, so that it can see the process end.
all: $(BUILD)/libcallsight.so

JUMP_ALIGNMENT = $(shell engine/compile/jump_alignment.sh $(BUILD)/trial.o $(CC))

$(BUILD)/runtime/library.o: runtime/trace.c $(wildcard runtime/*.h runtime/*/*.h runtime/*/*/*.h)
	@echo "  compile $< for the library"
	@mkdir -p $(@D)
	@$(COMPILE) $(CPPFLAGS) $(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) -O2 -fPIC -fno-plt \
	    -fno-lto -fno-stack-protector $(JUMP_ALIGNMENT) -DCALLSIGHT_LIBRARY -DCALLSIGHT_STATIC_TLS \
	    -c -o $@ $<

$(BUILD)/libcallsight.so: $(BUILD)/runtime/library.o
	@echo "  link    $@"
	@$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -pthread \
	    -Wl,-soname,libcallsight.so,-z,nodelete,-z,now -o $@.new $< && mv $@.new $@
