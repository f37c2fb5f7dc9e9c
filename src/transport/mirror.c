/*
 * Plain files cannot be computed when they are read. They are therefore rewritten after each
 * change, and also at intervals for as long as their values move by themselves.
 */
#include "transport/mirror.h"

#include "transport/timer.h"

#define INTERVAL_LEAST_NS (100 * NS_PER_MS)

/* On a large host the interval grows, so that rewriting takes at most a fifth of the time. */
#define INTERVAL_IN_REWRITE_TIMES 5

struct served_mirror {
	struct transport transport;
	struct mirror_serve_options options;
	struct mirror *files;
	struct timer next_rewrite;
	bool out_of_date; /* the latest rewrite failed */
};

static void rewrite_when_due(struct timer *timer);

/* @start is the real time at which the latest rewrite began. */
static void plan_next_rewrite(struct served_mirror *mirror, uint64_t start)
{
	const struct mirror_serve_options *options = &mirror->options;
	uint64_t interval = INTERVAL_IN_REWRITE_TIMES * (real_time() - start);

	if (options->values_move(options->files.data))
		timer_start(options->queue, &mirror->next_rewrite,
			    start + MAX(interval, INTERVAL_LEAST_NS), rewrite_when_due);
	else
		timer_stop(&mirror->next_rewrite);
}

static void rewrite(struct served_mirror *mirror)
{
	uint64_t start = real_time();
	struct rdmasim_error err;
	bool failed = mirror_refresh(mirror->files, &err) < 0;

	if (failed && !mirror->out_of_date)
		mirror->options.out_of_date(mirror->options.files.data, err.message);
	mirror->out_of_date = failed;
	plan_next_rewrite(mirror, start);
}

static void rewrite_when_due(struct timer *timer)
{
	rewrite(container_of(timer, struct served_mirror, next_rewrite));
}

static void rewrite_after_change(struct transport *transport, bool reshaped)
{
	rewrite(container_of(transport, struct served_mirror, transport));
}

static void served_mirror_free(struct transport *transport)
{
	struct served_mirror *mirror = container_of(transport, struct served_mirror, transport);

	timer_stop(&mirror->next_rewrite);
	mirror_close(mirror->files);
	free(mirror);
}

int mirror_serve(const char *dir, const struct mirror_serve_options *options,
		 struct transport **transport, struct rdmasim_error *err)
{
	static const struct transport_ops ops = {
		.changed = rewrite_after_change,
		.free = served_mirror_free,
	};
	struct served_mirror *mirror = calloc(1, sizeof(*mirror));
	int ret;

	if (!mirror)
		return error_no_memory(err);
	ret = mirror_open(dir, &options->files, &mirror->files, err);
	if (ret < 0) {
		free(mirror);
		return ret;
	}
	mirror->transport = (struct transport){ .ops = &ops, .static_files = true };
	mirror->options = *options;
	/* Making the files takes longer than rewriting them, so it does not set the interval. */
	plan_next_rewrite(mirror, real_time());
	*transport = &mirror->transport;
	return 0;
}
