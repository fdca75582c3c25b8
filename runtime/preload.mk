# The runtime as `callsight run` preloads it, which is built into callsight. Its constructor runs
# before any other, and it exports only the functions of libc that it stands in for.
$(BUILD)/runtime/preload.o: runtime/preload.c runtime/trace.c $(wildcard runtime/*.h runtime/*/*.h runtime/*/*/*.h)
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(CPPFLAGS) -O2 -fPIC -fno-plt -fno-lto -fno-stack-protector -fcf-protection=none \
	    $(JUMP_ALIGNMENT) -c -o $@ $<

$(PRELOAD): $(BUILD)/runtime/preload.o runtime/preload.map
	@echo "  link    $@"
	@$(CC) -shared -pthread -Wl,-z,initfirst,-z,nodelete,-z,now,--build-id \
	    -Wl,--version-script=runtime/preload.map -o $@ $< -ldl
