# clang-format, clang-tidy and shellcheck, then the compiler with warnings as errors.
PROJECT_FILES = $(shell find runtime engine cli tui tests .ci -type f 2>/dev/null | sort)
CHANGED_FILES = $(wildcard $(shell git diff --name-only $(or $(SINCE),HEAD); \
                                   git ls-files --others --exclude-standard))

.PHONY: lint lint-changed format docs check-docs
lint: $(GENERATED_HEADERS)
	@.ci/install-packages build test lint
	@.ci/check-dependencies
	@$(MAKE) $(JOBS) check-docs
	@LANGUAGE_FLAGS='$(LANGUAGE) $(WARNINGS)' CXX_LANGUAGE_FLAGS='$(CXX_LANGUAGE)' CC='$(CC)' \
	    .ci/lint $(PROJECT_FILES)

# A changed header may break any unit. Those that do not include it are remembered as passed.
lint-changed: $(GENERATED_HEADERS)
	@LANGUAGE_FLAGS='$(LANGUAGE) $(WARNINGS)' CXX_LANGUAGE_FLAGS='$(CXX_LANGUAGE)' CC='$(CC)' \
	    .ci/lint $(or $(FILES),$(if $(filter %.h %.hpp,$(CHANGED_FILES)),$(PROJECT_FILES),$(CHANGED_FILES)))

format:
	@echo $(filter %.c %.h %.cpp %.hpp,$(or $(FILES),$(CHANGED_FILES))) | xargs -r clang-format -i

# The two pages that are made from tables in the program.
docs: docs/commands.md docs/keys.md
docs/commands.md: all
	@$(BUILD)/callsight reference >$@

check-docs: all
	@$(BUILD)/callsight reference | diff docs/commands.md - && \
	    $(BUILD)/callsight browse --list-keys --keymap default | diff docs/keys.md - || { echo 'Out of date: run `make docs`.'; exit 1; }
