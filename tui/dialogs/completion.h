/* Tab in a prompt: completes the path before the cursor. */
#ifndef TUI_DIALOGS_COMPLETION_H
#define TUI_DIALOGS_COMPLETION_H

#include "tui/dialogs/dialogs.h"
#include "tui/widgets/line_editor.h"

/* Types as much as all the names that fit have in common, and adds those names to `names`. */
void complete_path(LineEditor *editor, Completion kind, StringList *names);

#endif
