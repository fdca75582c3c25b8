# The program behind reader.sh.
$(BUILD)/bench/traces: $(call objects_of,tests/bench/reader/traces.c) $(ENGINE_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES)
