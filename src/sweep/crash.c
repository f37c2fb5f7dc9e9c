/* What the runtimes of common languages print when a program crashes. */
#include "sweep/crash.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>

#include "base/exit_status.h"

#define LINE_SIZE 400
#define LIBRARIES_MAX 5

struct crash_sign {
	const char *marker; /* is in the line that announces the crash */
	/* If the marker alone could be harmless, these must be in its line, and after it. */
	const char *beside, *proof;
	/* This is in each line of the stack, innermost first. With NULL, the line is the site. */
	const char *frame;
	const char *libraries[LIBRARIES_MAX]; /* are in frames that are not the program's own */
	void (*describe)(const char *line, struct outcome *outcome); /* in place of those two */
};

/* Copies the line at @start without its indentation. Returns the next line, or NULL at the end. */
static const char *copy_line(const char *start, char line[LINE_SIZE])
{
	const char *end = strchrnul(start, '\n');

	start += strspn(start, " \t|");
	copy_string(line, MIN(end - start + 1, LINE_SIZE), start);
	return *end ? end + 1 : NULL;
}

static bool is_in_python_itself(const char *frame)
{
	if (after_prefix(frame, "File \"<frozen"))
		return true;
	return strstr(frame, "/lib/python") && !strstr(frame, "-packages/");
}

static void set_cause(struct outcome *outcome, const char *site)
{
	copy_string(outcome->site, sizeof(outcome->site), site);
	copy_string(outcome->kind, sizeof(outcome->kind), site);
}

/*
 * The frames are indented, and the innermost is last. The exception follows them. In a group of
 * exceptions, each line starts with a bar.
 */
static void describe_python(const char *start, struct outcome *outcome)
{
	char line[LINE_SIZE], frame[LINE_SIZE] = "";
	const char *next = copy_line(start, line);
	size_t margin = start[strspn(start, " ")] == '|' ? strspn(start, " |") : 0;
	const char *function;

	while (next && strspn(next, " |") > margin) {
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
	snprintf(outcome->kind, sizeof(outcome->kind), "%.*s %.*s%.60s",
		 (int)MIN(strcspn(line, ":"), 60), line, (int)MIN(strcspn(frame, ","), 120), frame,
		 function ? function : "");
}

/* A frame is "#0 ADDRESS in FUNCTION PLACE". Only the place is the same in each run. */
static void describe_sanitizer(const char *start, struct outcome *outcome)
{
	char line[LINE_SIZE];
	const char *next = copy_line(start, line);

	outcome_set(outcome, VERDICT_CRASHED, "%s", strstr(line, "ERROR: ") ?: line);
	set_cause(outcome, "AddressSanitizer");
	while (next) {
		const char *function;

		next = copy_line(next, line);
		function = strstr(line, " in ");
		if (line[0] == '#' && function && !strstr(function, "sanitizer") &&
		    !after_prefix(function, " in __")) {
			set_cause(outcome, function);
			break;
		}
	}
}

#define GO_STACK \
	.frame = ".go:", .libraries = { "/runtime/", "runtime/panic.go", "log/log.go", "net/http/" }
#define NODE_STACK .proof = "\n\nNode.js v", .frame = "js:"
#define RUBY_STACK .beside = ":in ", .frame = ":in ", .libraries = { "/lib/ruby/", "<internal:" }
#define PERL_LINE .beside = " line ", .frame = " line "

static const struct crash_sign signs[] = {
	{ .marker = "Traceback (most recent call last):", .describe = describe_python },
	{ .marker = "panic: ", .proof = "\ngoroutine ", GO_STACK },
	{ .marker = "http: panic serving ", .proof = "goroutine ", GO_STACK },
	{ .marker = "fatal error: ", .proof = "\ngoroutine ", GO_STACK },
	{ .marker = " panicked at ", .beside = ".rs:", .frame = ".rs:" },
	{ .marker = "Exception in thread \"",
	  .proof = "\n\tat ",
	  .frame = ".java:",
	  .libraries = { "at java.", "at jdk.", "at sun." } },
	{ .marker = "Error: ", NODE_STACK },
	{ .marker = "Error [", NODE_STACK },
	{ .marker = "(Use `node --trace-uncaught", NODE_STACK },
	{ .marker = " (Errno::", RUBY_STACK },
	{ .marker = "Error)", RUBY_STACK },
	/* These are Perl's own errors. A script's `die` is a report, and reads just like `warn`. */
	{ .marker = "Illegal division by zero at ", PERL_LINE },
	{ .marker = "Illegal modulus zero at ", PERL_LINE },
	{ .marker = "Can't call method \"", PERL_LINE },
	{ .marker = "Can't use an undefined value as ", PERL_LINE },
	{ .marker = "Can't use string (", PERL_LINE },
	{ .marker = "Undefined subroutine &", PERL_LINE },
	{ .marker = "ERROR: AddressSanitizer: ", .describe = describe_sanitizer },
	{ .marker = ": Assertion `", .beside = "' failed." },
	{ .marker = "terminate called after throwing " },
	{ .marker = "terminate called without " },
};

/* The signals that only a bug gives, and what a shell says of a command that one has killed. */
static const struct fault_signal {
	int number;
	const char *name;
} fault_signals[] = {
	{ SIGSEGV, "Segmentation fault" }, { SIGABRT, "Aborted" },
	{ SIGBUS, "Bus error" },	   { SIGFPE, "Floating point exception" },
	{ SIGILL, "Illegal instruction" },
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
	copy_string(outcome->site, sizeof(outcome->site), sign->frame ? sign->marker : line);
	for (const char *next = start; next && sign->frame;) {
		next = copy_line(next, line);
		if (is_own_frame(sign, line)) {
			set_site(outcome, sign, line);
			break;
		}
	}
	copy_string(outcome->kind, sizeof(outcome->kind), outcome->site);
}

/* Returns the start of the last line that has @wanted before @end, and any @beside; or NULL. */
static const char *find_last(const char *text, const char *end, const char *wanted,
			     const char *beside)
{
	const char *last = NULL;

	for (const char *at = text; (at = memmem(at, end - at, wanted, strlen(wanted)));) {
		const char *before = memrchr(text, '\n', at - text);
		const char *line = before ? before + 1 : text;

		at = MIN(strchrnul(at + 1, '\n'), end);
		if (!beside || memmem(line, at - line, beside, strlen(beside)))
			last = line;
	}
	return last;
}

/* Returns the start of the last line that announces a crash with @sign, or NULL. */
static const char *find_sign(const char *text, const struct crash_sign *sign)
{
	const char *end = text + strlen(text);

	if (sign->proof) {
		end = find_last(text, end, sign->proof, NULL);
		if (!end)
			return NULL;
		end = strchrnul(end, '\n');
	}
	return find_last(text, end, sign->marker, sign->beside);
}

static bool set_killed(struct outcome *outcome, int number)
{
	outcome_set(outcome, VERDICT_CRASHED, "killed by signal %d (%s)", number,
		    strsignal(number));
	set_cause(outcome, outcome->evidence);
	return true;
}

/* dash says "Aborted" alone. bash says "SCRIPT: line 3: PID Aborted", and then the command. */
static bool is_said_by_shell(const char *line, const char *name)
{
	const char *rest = after_prefix(line, name);

	if (rest)
		return !*rest || same(rest, " (core dumped)");
	rest = strstr(line, ": line ");
	if (!rest)
		return false;
	rest += strlen(": line ");
	rest += strspn(rest, "0123456789: ");
	return isdigit((unsigned char)rest[-2]) && after_prefix(rest, name);
}

static bool find_shell_report(const char *text, struct outcome *outcome)
{
	char line[LINE_SIZE];

	for (const char *next = text; next;) {
		next = copy_line(next, line);
		for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++) {
			if (!is_said_by_shell(line, fault_signals[i].name))
				continue;
			set_killed(outcome, fault_signals[i].number);
			copy_string(outcome->evidence, sizeof(line), line);
			return true;
		}
	}
	return false;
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
	return find_shell_report(text, outcome);
}

bool crash_is_fault_signal(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++)
		if (fault_signals[i].number == number)
			return true;
	return false;
}

bool crash_in_status(int status, struct outcome *outcome)
{
	int number = WEXITSTATUS(status) - EXIT_SIGNAL_BASE;

	if (WIFSIGNALED(status))
		return set_killed(outcome, WTERMSIG(status));
	return crash_is_fault_signal(number) && set_killed(outcome, number);
}
