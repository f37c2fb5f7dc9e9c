/* What the runtimes of common languages print when a program crashes. */
#include "sweep/crash.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define SHELL_SIGNAL_BASE 128
#define LINE_SIZE 400
#define LIBRARIES_MAX 4

struct crash_sign {
	const char *marker; /* is in the line that announces the crash */
	const char *proof; /* if the marker alone could be harmless, this must follow it */
	const char *frame; /* is in each line of the stack, innermost first; NULL without a stack */
	const char *libraries[LIBRARIES_MAX]; /* are in frames that are not the program's own */
	void (*describe)(const char *line, struct outcome *outcome); /* in place of those two */
};

/* Copies the line at @start without its indentation. Returns the next line, or NULL at the end. */
static const char *copy_line(const char *start, char line[LINE_SIZE])
{
	const char *end = strchrnul(start, '\n');

	start += strspn(start, " \t");
	snprintf(line, LINE_SIZE, "%.*s", (int)MIN(end - start, LINE_SIZE), start);
	return *end ? end + 1 : NULL;
}

static bool is_in_python_itself(const char *frame)
{
	if (after_prefix(frame, "File \"<frozen"))
		return true;
	return strstr(frame, "/lib/python") && !strstr(frame, "-packages/");
}

/* The frames are indented, and the innermost is last. The exception follows them. */
static void describe_python(const char *start, struct outcome *outcome)
{
	char line[LINE_SIZE], frame[LINE_SIZE] = "";
	const char *next = copy_line(start, line);
	const char *function;

	while (next && *next == ' ') {
		next = copy_line(next, line);
		if (after_prefix(line, "File \"") && (!frame[0] || !is_in_python_itself(line)))
			copy_string(frame, sizeof(frame), line);
	}
	if (next && *next)
		copy_line(next, line);
	outcome_set(outcome, VERDICT_CRASHED, "Traceback: %s (%s)", line, frame);
	copy_string(outcome->site, sizeof(outcome->site), frame);

	/* A missing file and a failed read are one kind of trouble, under several names. */
	if (strstr(line, ": [Errno "))
		strcpy(line, "OSError");
	function = strstr(frame, ", in ");
	snprintf(outcome->kind, sizeof(outcome->kind), "%.*s%.100s",
		 (int)MIN(strcspn(line, ":"), 100), line, function ? function : "");
}

static const struct crash_sign signs[] = {
	{ .marker = "Traceback (most recent call last):", .describe = describe_python },
	{ .marker = "panic: ",
	  .proof = "\ngoroutine ",
	  .frame = ".go:",
	  .libraries = { "/runtime/", "runtime/panic.go" } },
	{ .marker = "http: panic serving ",
	  .proof = "goroutine ",
	  .frame = ".go:",
	  .libraries = { "/runtime/", "runtime/panic.go", "net/http/" } },
	{ .marker = "fatal error: ",
	  .proof = "\ngoroutine ",
	  .frame = ".go:",
	  .libraries = { "/runtime/", "runtime/panic.go" } },
	{ .marker = " panicked at ", .frame = ".rs:" },
	{ .marker = "Exception in thread \"",
	  .frame = ".java:",
	  .libraries = { "at java.", "at jdk.", "at sun." } },
	{ .marker = ".rb:", .proof = "\n\tfrom " },
	{ .marker = "Error: ", .proof = "\n\nNode.js v", .frame = "js:" },
	{ .marker = "ERROR: AddressSanitizer: " },
	{ .marker = "terminate called " },
	/* A shell says these of a command of its own. */
	{ .marker = "Segmentation fault" },
	{ .marker = "Floating point exception" },
	{ .marker = "Illegal instruction" },
	{ .marker = "Bus error" },
	{ .marker = "(core dumped)" },
};

static bool is_own_frame(const struct crash_sign *sign, const char *line)
{
	for (size_t i = 0; i < LIBRARIES_MAX && sign->libraries[i]; i++)
		if (strstr(line, sign->libraries[i]))
			return false;
	return strstr(line, sign->frame);
}

/* Keeps only FILE:LINE of a frame. The rest may differ from run to run. */
static void set_site(struct outcome *outcome, const struct crash_sign *sign, const char *line)
{
	const char *start = strstr(line, sign->frame);
	const char *end = start + strlen(sign->frame);

	while (start > line && !strchr(" (", start[-1]))
		start--;
	end += strspn(end, "0123456789");
	snprintf(outcome->site, sizeof(outcome->site), "%.*s", (int)(end - start), start);
}

static void describe(const struct crash_sign *sign, const char *start, struct outcome *outcome)
{
	char line[LINE_SIZE];

	copy_line(start, line);
	outcome_set(outcome, VERDICT_CRASHED, "%s", line);
	copy_string(outcome->site, sizeof(outcome->site), sign->marker);
	for (const char *next = start; next && sign->frame;) {
		next = copy_line(next, line);
		if (is_own_frame(sign, line)) {
			set_site(outcome, sign, line);
			break;
		}
	}
	copy_string(outcome->kind, sizeof(outcome->kind), outcome->site);
}

static const char *find_last(const char *text, const char *end, const char *wanted)
{
	const char *last = NULL;

	for (const char *at = strstr(text, wanted); at && at < end; at = strstr(at + 1, wanted))
		last = at;
	return last;
}

/* Returns the start of the last line that announces a crash with @sign, or NULL. */
static const char *find_sign(const char *text, const struct crash_sign *sign)
{
	const char *end = text + strlen(text);
	const char *at;

	if (sign->proof)
		end = find_last(text, end, sign->proof);
	at = end ? find_last(text, end, sign->marker) : NULL;
	while (at && at > text && at[-1] != '\n')
		at--;
	return at;
}

bool crash_in_text(const char *text, struct outcome *outcome)
{
	for (const struct crash_sign *sign = signs; sign < signs + ARRAY_SIZE(signs); sign++) {
		const char *line = find_sign(text, sign);

		if (!line)
			continue;
		if (sign->describe)
			sign->describe(line, outcome);
		else
			describe(sign, line, outcome);
		return true;
	}
	return false;
}

bool crash_is_fault_signal(int number)
{
	return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE ||
		number == SIGILL;
}

bool crash_in_status(int status, struct outcome *outcome)
{
	int number;

	if (WIFSIGNALED(status))
		number = WTERMSIG(status);
	else if (crash_is_fault_signal(WEXITSTATUS(status) - SHELL_SIGNAL_BASE))
		number = WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
	else
		return false;
	outcome_set(outcome, VERDICT_CRASHED, "killed by signal %d (%s)", number,
		    strsignal(number));
	copy_string(outcome->site, sizeof(outcome->site), outcome->evidence);
	copy_string(outcome->kind, sizeof(outcome->kind), outcome->evidence);
	return true;
}
