# `make test-threads` drives the threaded parts under TSan. Criterion does not start under it, so
# these are plain programs.
THREAD_PROGRAMS := relay session jobs
UNDER_TSAN = BUILD=$(BUILD)/threads CFLAGS='-O1 -g1 -fsanitize=thread'

$(BUILD)/thread-tests/%: $(call objects_of,tests/threads/%.c tests/threads/common.c) $(ENGINE_OBJECTS)
	@echo "  link    $@"
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES)

.PHONY: test-threads
test-threads:
	@$(MAKE) $(JOBS) all
	@$(MAKE) $(JOBS) $(UNDER_TSAN) $(BUILD)/threads/callsight \
	    $(THREAD_PROGRAMS:%=$(BUILD)/threads/thread-tests/%)
	@tests/threads/run.sh $(BUILD) $(or $(ONLY),$(THREAD_PROGRAMS) web browser)
