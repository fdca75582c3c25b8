# clang-format, clang-tidy and shellcheck, then the compiler with warnings as errors.
PROJECT_FILES = $(shell find runtime engine cli tui tests .ci -type f 2>/dev/null | sort)
CHANGED_FILES = $(wildcard $(shell git diff --name-only $(or $(SINCE),HEAD); \
                                   git ls-files --others --exclude-standard))

.PHONY: lint lint-changed format
lint: $(TABLES)
	@.ci/install-packages build test lint
	@LANGUAGE_FLAGS='$(LANGUAGE) $(WARNINGS)' CC='$(CC)' .ci/lint $(PROJECT_FILES)

lint-changed: $(TABLES)
	@LANGUAGE_FLAGS='$(LANGUAGE) $(WARNINGS)' CC='$(CC)' .ci/lint $(or $(FILES),$(CHANGED_FILES))

format:
	@echo $(filter %.c %.h %.cpp %.hpp,$(or $(FILES),$(CHANGED_FILES))) | xargs -r clang-format -i
