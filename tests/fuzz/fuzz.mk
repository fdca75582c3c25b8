# `make fuzz [ONLY='trace config'] [SECONDS=600]` runs each target under libFuzzer, ASan and UBSan.
# The unit tests replay the corpus through the same targets.
FUZZ_TARGET_OBJECTS := $(call objects_of,$(wildcard tests/fuzz/targets/*.c))
FUZZED_TUI_OBJECTS := $(call objects_of,$(patsubst %,tui/browser/%.c,action keymap) \
                      $(patsubst %,tui/term/%.c,glyphs input settings style theme))
FUZZING = BUILD=$(BUILD)/fuzz CC=clang CPPFLAGS=-Wno-unknown-warning-option \
          CFLAGS='-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

$(BUILD)/tests/unit-tests: $(FUZZ_TARGET_OBJECTS)

$(BUILD)/fuzzer: $(call objects_of,tests/fuzz/fuzzer.c) $(FUZZ_TARGET_OBJECTS) $(FUZZED_TUI_OBJECTS) \
                 $(ENGINE_OBJECTS)
	@echo "  link    $@"
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

.PHONY: fuzz fuzzer
fuzzer:
	@$(MAKE) $(JOBS) $(FUZZING) $(BUILD)/fuzz/fuzzer

fuzz:
	@.ci/install-packages build test
	@$(MAKE) $(JOBS) all fuzzer
	@tests/fuzz/seeds.sh $(BUILD)
	@tests/fuzz/run.sh $(BUILD) $(or $(SECONDS),600) $(ONLY)
