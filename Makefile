# Builds build/callsight. docs/contributing.md lists the targets.
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

BUILD ?= build
CFLAGS ?= -O2 -g
LLVM ?= /usr/lib/llvm-19
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
# The paths in debug info are relative, so that ccache can share objects between checkouts.
COMPILE := $(if $(shell command -v ccache),CCACHE_NOHASHDIR=1 ccache) $(CC)
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD)/generated
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef \
            -Wno-missing-field-initializers -Wno-format-truncation $(WERROR)
CXX_LANGUAGE := -std=c++17 -fno-exceptions -I. -isystem $(LLVM)/include
# Of LLVM, only the demangler is linked in, so the program loads neither LLVM nor libstdc++.
LIBRARIES := -lncursesw -ldw -lelf -lcjson -lpcre2-8 -liberty -lZydis -lzstd -lz \
             $(LLVM)/lib/libLLVMDemangle.a -l:libstdc++.a -static-libgcc -lm -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

sources_in = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
ENGINE_OBJECTS := $(call objects_of,$(call sources_in,engine)) $(BUILD)/generated/embedded.o \
                  $(BUILD)/objects/engine/symbols/llvm_demangler.o
TUI_OBJECTS := $(call objects_of,$(call sources_in,tui))
CLI_OBJECTS := $(call objects_of,$(call sources_in,cli))
EMBEDDED := $(sort $(shell find runtime themes keymaps cmake cli/web engine/export/page \
              Makefile.callsight engine/compile/jump_alignment.sh \
              -type f ! -name '*.mk' ! -name 'preload.*' ! -name '.*' ! -path 'cli/web/*.[ch]' \
              2>/dev/null))

PRELOAD := $(BUILD)/runtime/libcallsight-preload.so

.PHONY: all clean force
all: $(BUILD)/callsight

$(BUILD)/callsight: $(CLI_OBJECTS) $(TUI_OBJECTS) $(ENGINE_OBJECTS)
	@echo "  link    $@"
	@$(LINK) -o $@.new $^ $(LIBRARIES) && mv $@.new $@

GENERATED_HEADERS := $(addprefix $(BUILD)/generated/,commands.def exporters.def optional_libraries.h)
$(BUILD)/objects/%.o: %.c | $(GENERATED_HEADERS) $(BUILD)/libraries-found
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/objects/%.o: %.cpp | $(BUILD)/libraries-found
	@echo "  compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(CXX_LANGUAGE) -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libraries-found: .ci/packages/build.txt
	@CC="$(CC) $(CPPFLAGS) -isystem $(LLVM)/include" .ci/check-libraries
	@mkdir -p $(@D) && touch $@

# Keeps the file's time when its text is the same, so that nothing is rebuilt.
write_if_changed = mkdir -p $(@D) && $(1) >$@.new && \
                   if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
entries_for = for name in $(sort $(basename $(notdir $(wildcard $(1)/*.c)))); do \
              echo "ENTRY($$name)"; done
has_header = $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo 1 || echo 0

$(BUILD)/generated/commands.def: force
	@$(call write_if_changed,$(call entries_for,cli/commands))
$(BUILD)/generated/exporters.def: force
	@$(call write_if_changed,$(call entries_for,engine/export/formats))
# Neither make nor ccache notices a header that __has_include missed and that is installed later.
$(BUILD)/generated/optional_libraries.h: force
	@$(call write_if_changed,echo "#define HAVE_MICROHTTPD $$($(call has_header,microhttpd.h))")
$(BUILD)/generated/embedded.list: force
	@$(call write_if_changed,echo $(EMBEDDED))
$(BUILD)/generated/embedded.o: $(BUILD)/generated/embedded.list $(EMBEDDED) $(PRELOAD) engine/base/embed.sh
	@engine/base/embed.sh $(EMBEDDED) $(notdir $(PRELOAD))=$(PRELOAD) >$(@:.o=.c)
	@$(CC) $(LANGUAGE) $(CFLAGS) -fno-lto -c -o $@ $(@:.o=.c)

clean:
	rm -rf $(BUILD)

include $(wildcard runtime/*.mk cli/*.mk tests/*.mk tests/*/*.mk .ci/*.mk)
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
