# The stream client for this machine. For a device, compile runtime/trace_stream.c with its compiler.
all: $(BUILD)/trace_stream

$(BUILD)/trace_stream: runtime/trace_stream.c $(wildcard runtime/format/*.h) | $(BUILD)/libraries-found
	@echo "  link    $@"
	@$(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@.new $< -lzstd && mv $@.new $@
