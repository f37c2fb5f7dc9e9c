/* Answering for a server that has gone. Without a listener, every trapped call gives ENOSYS. */
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "transport/trap/listener.h"

void trap_let_all_through(int listener)
{
	struct pollfd calls = { .fd = listener, .events = POLLIN };

	while (TEMP_FAILURE_RETRY(poll(&calls, 1, -1)) > 0 && (calls.revents & POLLIN)) {
		struct seccomp_notif notification = { 0 };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0)
			trap_send_answer(listener, notification.id, TRAP_LET_THROUGH);
	}
}
