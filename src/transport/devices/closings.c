/* One inotify instance, with a watch for each file that a client has open. */
#include "transport/devices/closings.h"

#include <fcntl.h>
#include <sys/inotify.h>

#include "base/path.h"
#include "transport/trap/obstacles.h"

#define EVENTS_AT_ONCE 64

static void take_event(struct closings *closings, const struct inotify_event *event)
{
	struct closing *closing = map_get(&closings->awaited, event->wd);

	if (!closing)
		return;
	map_remove(&closings->awaited, event->wd);
	closing->closed(closing);
}

/* No event has a name after it, since no directory is watched. */
static void take_events(struct closings *closings)
{
	char events[EVENTS_AT_ONCE * sizeof(struct inotify_event)];
	ssize_t len;

	while ((len = read(closings->inotify.fd, events, sizeof(events))) > 0) {
		struct inotify_event event;

		for (size_t at = 0; at + sizeof(event) <= (size_t)len; at += sizeof(event)) {
			memcpy(&event, events + at, sizeof(event));
			take_event(closings, &event);
		}
	}
}

void closings_collect(struct closings *closings)
{
	if (closings->awaited.len > 0)
		take_events(closings);
}

static void inotify_ready(struct watch *watch, short events)
{
	take_events(container_of(watch, struct closings, inotify));
}

void closings_init(struct closings *closings, struct loop *loop)
{
	*closings = (struct closings){
		.loop = loop,
		.inotify = { .fd = -1, .events = POLLIN, .ready = inotify_ready },
	};
}

void closings_release(struct closings *closings)
{
	map_each(slot, &closings->awaited) {
		struct closing *closing = slot->value;

		closing->closed(closing);
	}
	map_free(&closings->awaited);
	loop_remove(closings->loop, &closings->inotify);
	close_auto(&closings->inotify.fd);
}

static int start_inotify(struct closings *closings)
{
	AUTO(close) int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	if (fd < 0)
		return -ENOSPC;
	if (loop_add(closings->loop, &closings->inotify) < 0)
		return -ENOMEM;
	closings->inotify.fd = take_fd(&fd);
	return 0;
}

int closings_reopen(struct closings *closings, struct closing *closing, int fd, int flags)
{
	const uint32_t event = (flags & O_ACCMODE) == O_RDONLY ? IN_CLOSE_NOWRITE : IN_CLOSE_WRITE;
	const struct descriptor_path path = path_of_descriptor(fd);
	AUTO(close) int copy = -1;
	int number;

	if (closings->awaited.len >= CLOSINGS_MAX)
		return -ENOSPC;
	copy = open(path.text, flags | O_CLOEXEC);
	if (copy < 0)
		return -ENFILE;
	if (closings->inotify.fd < 0) {
		const int ret = start_inotify(closings);

		if (ret < 0)
			return ret;
	}
	number = inotify_add_watch(closings->inotify.fd, path.text, event | IN_ONESHOT);
	if (number < 0)
		return -ENOSPC;
	if (map_put(&closings->awaited, number, closing) < 0)
		return -ENOMEM;
	return take_fd(&copy);
}

int closings_explain(const struct call *call, int code)
{
	if (code != -ENOSPC)
		return code;
	trap_tell(call, OBSTACLE_NO_WATCH_FOR_VERBS);
	return -ENOMEM;
}
