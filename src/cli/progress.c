/* The progress line. Work that ends quickly never shows the line. */
#include <stdio.h>

#include "base/progress.h"
#include "base/time.h"
#include "cli/cli.h"

#define PROGRESS_DELAY_NS (300 * NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

void progress_draw(struct progress_line *line, const char *format, ...)
{
	struct rdmasim_error text;
	va_list args;

	if (real_time() < line->next_at)
		return;
	line->next_at = real_time() + PROGRESS_INTERVAL_NS;
	line->shown = true;
	va_start(args, format);
	error_vwrite(&text, format, args);
	va_end(args);
	fprintf(stderr, "\r%s: %s\033[K", line->what, text.message);
}

static void show_progress(struct progress *progress, uint64_t done, uint64_t total)
{
	struct progress_line *line = container_of(progress, struct progress_line, progress);

	if (total > 0)
		progress_draw(line, "%.0f%%", 100.0 * (double)done / (double)total);
	else
		progress_draw(line, "%" PRIu64, done);
}

void progress_begin(struct progress_line *line, const char *what)
{
	*line = (struct progress_line){
		.progress = { .report = show_progress },
		.what = what,
		.next_at = NEVER,
	};
	if (isatty(STDERR_FILENO))
		line->next_at = real_time() + PROGRESS_DELAY_NS;
}

void progress_end(struct progress_line *line)
{
	if (line->shown)
		fputs("\r\033[K", stderr);
}
