#include "tui/term/terminal.h"

#include "engine/base/text.h"
#include "tui/term/backdrop.h"
#include "tui/term/glyphs.h"
#include "tui/term/mouse.h"
#include "tui/term/signals.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25,
    MAX_PAUSE_IN_STRING_MS = 2000,
    MAX_STRING_BYTES = 64 << 10,
    /* Our own key codes, far above those that terminfo gives out. */
    CODE_PASTE = 0x7000,
    CODE_BACKGROUND,
    CODE_MOUSE,
    CODE_OLD_MOUSE,
};

#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"
#define PASTES_ON "\033[?2004h"
#define PASTES_OFF "\033[?2004l"

/* A paste, an answer or a report of the mouse: text between two markers, which may come in any
 * number of pieces. */
typedef struct {
    int code; /* of its opening marker; 0 if none is open */
    Text text;
    uint64_t last_piece_ns;
} OpenString;

struct Terminal {
    SCREEN *screen;
    bool is_utf8, needs_size;
    bool marks_pastes;
    OpenString string;
    Text screen_reset;
    bool has_mouse;
    MouseReader mouse;
};

/* "" if the terminal lacks it. */
static const char *capability(const char *name)
{
    const char *sequence = tigetstr(name);
    return sequence && sequence != (char *)-1 ? sequence : "";
}

/* Without the delays, such as $<2>, that only tputs understands. */
static void add_capability(Text *text, const char *name)
{
    for (const char *at = capability(name); *at; at++) {
        if (string_starts_with(at, "$<") && strchr(at, '>'))
            at = strchr(at, '>');
        else
            text_add_char(text, *at);
    }
}

static void send_sequence(const char *sequence)
{
    fputs(sequence, stdout);
    fflush(stdout);
}

static void enter_screen(Terminal *terminal)
{
    signals_set_screen_reset(text_string(&terminal->screen_reset));
    raw();
    noecho();
    nonl();
    curs_set(0);
    send_sequence(terminal->has_mouse ? MOUSE_ON : "");
    clearok(curscr, TRUE);
    send_sequence(terminal->marks_pastes ? PASTES_ON : "");
    terminal->needs_size = true;
}

static void leave_screen(const Terminal *terminal)
{
    send_sequence(terminal->marks_pastes ? PASTES_OFF : "");
    send_sequence(terminal->has_mouse ? MOUSE_OFF : "");
    endwin();
    signals_set_screen_reset("");
}

/* A type that this host does not know is a new terminal, and those all understand xterm's codes. */
static bool start_curses(Terminal *terminal, Error *error)
{
    static const char *const common_types[] = {"xterm-256color", "xterm", "vt100"};
    const char *type = getenv("TERM");
    terminal->screen = newterm(NULL, stdout, stdin);
    for (size_t i = 0; !terminal->screen && i < COUNT_OF(common_types); i++)
        terminal->screen = newterm(common_types[i], stdout, stdin);
    if (terminal->screen && *capability("cup"))
        return true;
    if (terminal->screen) {
        endwin();
        delscreen(terminal->screen);
    }
    error_set(error, ERROR_UNSUPPORTED, "the terminal type '%s' %s", type ? type : "",
              terminal->screen ? "has no full screen" : "is unknown here");
    return error_hint(error, "set TERM=xterm-256color, or use `callsight analyze`");
}

Terminal *terminal_open(int wake, bool is_utf8, Error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        error_set(error, ERROR_UNSUPPORTED, "the browser needs a terminal");
        error_hint(error, "add --screenshot, or use `callsight analyze`");
        return NULL;
    }
    Terminal *terminal = NEW(Terminal);
    terminal->is_utf8 = is_utf8;
    signals_catch(wake); /* first, so that ncurses installs no handlers of its own */
    if (!start_curses(terminal, error)) {
        signals_restore();
        free(terminal);
        return NULL;
    }
    terminal->has_mouse = *capability("kmous");
    if (terminal->has_mouse)
        text_add(&terminal->screen_reset, MOUSE_OFF);
    terminal->marks_pastes = !string_starts_with(termname(), "vt");
    text_add(&terminal->screen_reset, terminal->marks_pastes ? PASTES_OFF : "");
    define_key("\033[200~", CODE_PASTE);
    define_key("\033]11;", CODE_BACKGROUND);
    static const char *const resets[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(resets); i++)
        add_capability(&terminal->screen_reset, resets[i]);
    if (has_colors() && start_color() == OK)
        use_default_colors();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    idlok(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    define_key(NULL, KEY_MOUSE); /* see mouse.h */
    define_key("\033[<", CODE_MOUSE);
    define_key("\033[M", CODE_OLD_MOUSE);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    enter_screen(terminal);
    send_sequence(has_colors() ? backdrop_question(termname()) : "");
    return terminal;
}

void terminal_close(Terminal *terminal)
{
    leave_screen(terminal);
    delscreen(terminal->screen);
    text_free(&terminal->screen_reset);
    text_free(&terminal->string.text);
    free(terminal);
}

int terminal_colors(const Terminal *terminal)
{
    (void)terminal;
    return !has_colors() || COLORS < 8 ? 0 : COLORS >= 256 ? 256 : COLORS >= 16 ? 16 : 8;
}

static Key special_key(wint_t code)
{
    static const struct {
        wint_t code;
        Key key;
    } keys[] = {
        {KEY_UP, INPUT_UP},
        {KEY_DOWN, INPUT_DOWN},
        {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT},
        {KEY_HOME, INPUT_HOME},
        {KEY_END, INPUT_END},
        {KEY_PPAGE, INPUT_PAGE_UP},
        {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_BTAB, INPUT_SHIFT_TAB},
        {KEY_DC, INPUT_DELETE},
        {KEY_IC, INPUT_INSERT},
        {KEY_ENTER, INPUT_ENTER},
        {KEY_BACKSPACE, INPUT_BACKSPACE},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    /* Arrows with Alt or Ctrl have no fixed codes, only names such as kLFT5. */
    const char *name = code > KEY_MAX ? keyname((int)code) : NULL;
    if (name && (string_starts_with(name, "kLFT") || string_starts_with(name, "kRIT")))
        return name[1] == 'L' ? INPUT_WORD_LEFT : INPUT_WORD_RIGHT;
    return code >= KEY_F(1) && code <= KEY_F(12) ? INPUT_F1 + code - KEY_F(1) : 0;
}

static Key ordinary_key(wint_t code)
{
    return code == '\n' ? INPUT_ENTER : code == '\b' ? INPUT_BACKSPACE : code;
}

/* Reads a sequence that terminfo does not list, so that its bytes are not taken for keys. Arrows,
 * Home and End are understood in any of their spellings. */
static Key read_unknown_sequence(void)
{
    static const char letters[] = "ABDCHF";
    wint_t code = 0, modifier = 0;
    while (get_wch(&code) == OK && code >= ' ' && code < '@')
        modifier = code;
    if ((modifier == '3' || modifier == '5') && (code == 'C' || code == 'D'))
        return code == 'D' ? INPUT_WORD_LEFT : INPUT_WORD_RIGHT;
    const char *letter = code > '@' && code < 0x7f ? strchr(letters, (int)code) : NULL;
    return letter ? INPUT_UP + (Key)(letter - letters) : 0;
}

/* Esc with a character right behind it is Alt. */
static Key read_after_escape(void)
{
    wint_t code;
    int kind = get_wch(&code);
    if (kind == OK && (code == '[' || code == 'O'))
        return read_unknown_sequence();
    if (kind == OK && code != INPUT_ESCAPE)
        return ordinary_key(code) | INPUT_ALT;
    if (kind != ERR)
        ungetch((int)code);
    return INPUT_ESCAPE;
}

static Input read_size(Terminal *terminal)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(MIN(size.ws_row, MAX_SCREEN_SIDE), MIN(size.ws_col, MAX_SCREEN_SIDE));
    clearok(curscr, TRUE);
    terminal->needs_size = false;
    return (Input){INPUT_IS_RESIZE, .width = COLS, .height = LINES};
}

static void open_string(OpenString *string, int code)
{
    string->code = code;
    string->last_piece_ns = clock_now_ns();
    text_truncate(&string->text, 0);
    keypad(stdscr, FALSE);
}

static void close_string(OpenString *string)
{
    string->code = 0;
    keypad(stdscr, TRUE);
}

static bool cut_ending(Text *text, const char *ending)
{
    bool has_it = string_ends_with(text_string(text), ending);
    if (has_it)
        text_truncate(text, text->length - strlen(ending));
    return has_it;
}

static bool has_ended(OpenString *string)
{
    Text *text = &string->text;
    if (string->code == CODE_MOUSE || string->code == CODE_OLD_MOUSE)
        return mouse_report_is_whole(text, string->code == CODE_OLD_MOUSE);
    return string->code == CODE_PASTE ? cut_ending(text, "\033[201~")
                                      : cut_ending(text, "\a") || cut_ending(text, "\033\\");
}

/* True once it is whole. One whose end never comes is given up, so that the keys work again. */
static bool read_string(OpenString *string)
{
    Text *text = &string->text;
    for (int byte; (byte = getch()) != ERR;) {
        if (clock_now_ns() - string->last_piece_ns > MAX_PAUSE_IN_STRING_MS * NS_PER_MS &&
            (byte == CONTROL('c') || string->code != CODE_PASTE)) {
            ungetch(byte);
            return true;
        }
        string->last_piece_ns = clock_now_ns();
        if (byte == INPUT_ESCAPE && text->length > MAX_STRING_BYTES)
            text_truncate(text, MAX_STRING_BYTES);
        text_add_char(text, (char)(byte ? byte : ' '));
        if (has_ended(string))
            return true;
    }
    return false;
}

static bool take_string(Terminal *terminal, Input *input)
{
    OpenString *string = &terminal->string;
    if (!read_string(string))
        return false;
    if (string->code == CODE_MOUSE || string->code == CODE_OLD_MOUSE) {
        *input = (Input){.kind = INPUT_IS_MOUSE};
        bool is_news = mouse_take_report(&terminal->mouse, &string->text,
                                         string->code == CODE_OLD_MOUSE, &input->mouse);
        close_string(string);
        return is_news || terminal_read(terminal, input);
    }
    *input = (Input){string->code == CODE_PASTE ? INPUT_IS_PASTE : INPUT_IS_BACKGROUND,
                     .pasted = text_string(&string->text)};
    close_string(string);
    return input->kind == INPUT_IS_PASTE ||
           backdrop_parse(text_string(&string->text), &input->is_light) ||
           terminal_read(terminal, input);
}

bool terminal_read(Terminal *terminal, Input *input)
{
    if (signals_take(SIGTSTP))
        terminal_suspend(terminal);
    if (signals_take(SIGCONT))
        enter_screen(terminal);
    if (signals_take(SIGWINCH) || terminal->needs_size) {
        *input = read_size(terminal);
        return true;
    }
    if (terminal->string.code)
        return take_string(terminal, input);
    wint_t code;
    for (int kind; (kind = get_wch(&code)) != ERR;) {
        if (kind == KEY_CODE_YES && code >= CODE_PASTE) {
            open_string(&terminal->string, (int)code);
            return take_string(terminal, input);
        }
        *input = (Input){INPUT_IS_KEY};
        if (kind == KEY_CODE_YES)
            input->key = special_key(code);
        else
            input->key = code == INPUT_ESCAPE ? read_after_escape() : ordinary_key(code);
        if (input->key)
            return true;
    }
    return false;
}

static attr_t attributes_of(Look look)
{
    static const attr_t by_bit[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE};
    attr_t attributes = A_NORMAL;
    for (size_t bit = 0; bit < COUNT_OF(by_bit); bit++)
        if (look.attributes >> bit & 1)
            attributes |= by_bit[bit];
    return attributes;
}

/* A direct-colour terminal numbers its colours by their RGB, but for the first eight. */
static int color_number(int index)
{
    return COLORS > 256 && index >= 8 ? (int)palette_rgb(index) : index;
}

static short pair_of(Look look)
{
    if (look.foreground == DEFAULT_COLOR && look.background == DEFAULT_COLOR)
        return 0;
    int pair = alloc_pair(color_number(look.foreground), color_number(look.background));
    return (short)MAX(pair, 0);
}

static void show_row(const Terminal *terminal, const Cell *cells, int width, int y,
                     const Theme *theme)
{
    Look look = {0};
    short pair = 0;
    for (int x = 0; x < width; x++) {
        if (x == 0 || cells[x].style != cells[x - 1].style) {
            look = theme_look(theme, cells[x].style);
            pair = pair_of(look);
        }
        wchar_t characters[CELL_CHARACTERS + 1] = {0};
        if (!terminal->is_utf8)
            characters[0] = (unsigned char)glyph_in_ascii(cells[x].characters[0]);
        for (int i = 0; terminal->is_utf8 && i < CELL_CHARACTERS; i++)
            characters[i] = (wchar_t)cells[x].characters[i];
        cchar_t cell;
        if (characters[0] && setcchar(&cell, characters, attributes_of(look), pair, NULL) == OK)
            mvadd_wch(y, x, &cell);
    }
}

void terminal_show(Terminal *terminal, const Grid *grid, const Theme *theme)
{
    for (int y = 0; y < grid->height; y++)
        show_row(terminal, &grid->cells[y * grid->width], grid->width, y, theme);
    refresh();
}

void terminal_forget_screen(Terminal *terminal)
{
    terminal->needs_size = true;
}

void terminal_copy(Terminal *terminal, const char *text)
{
    (void)terminal;
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    fputs("\033]52;c;", stdout);
    for (size_t at = 0, length = strlen(text); at < length; at += 3) {
        size_t count = MIN(length - at, 3);
        unsigned char bytes[3] = {0};
        memcpy(bytes, text + at, count);
        uint32_t group = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; i < 4; i++)
            putchar(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    send_sequence("\a");
}

static void wait_for_key(void)
{
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) != 0)
        return;
    struct termios single_keys = modes;
    single_keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    single_keys.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &single_keys);
    fputs("\nPress a key to return to callsight.\n", stdout);
    fflush(stdout);
    struct pollfd keyboard = {STDIN_FILENO, POLLIN};
    while (!signals_ending() && poll(&keyboard, 1, -1) < 0)
        continue;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes);
}

void terminal_lend(Terminal *terminal, void (*use)(void *context), void *context, bool pause)
{
    leave_screen(terminal);
    /* Ctrl-Z in the borrower stops us too, so that the shell gets its prompt back. */
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    use(context);
    sigaction(SIGTSTP, &ours, NULL);
    signals_take(SIGINT);
    signals_take(SIGQUIT);
    if (pause)
        wait_for_key();
    refresh();
    enter_screen(terminal);
}

void terminal_suspend(Terminal *terminal)
{
    leave_screen(terminal);
    signals_stop_self();
    refresh();
    enter_screen(terminal);
}
