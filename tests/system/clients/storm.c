/*
 * storm COUNT: makes COUNT requests under a fast timer, and prints how many signals came. Each
 * request must get exactly one reply: one that ran twice leaves a reply with an old number behind.
 */
#include <err.h>
#include <errno.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>

static volatile sig_atomic_t signals;

/* The next signal is timed from this one, so that a slow machine still makes progress. */
static void on_alarm(int number)
{
	signals++;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 + signals * 37 % 300 },
		  NULL);
}

int main(int argc, char **argv)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	unsigned long count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct nlmsghdr reply[64];

	if (fd < 0)
		err(1, "socket");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		  NULL);
	on_alarm(0);
	for (unsigned int seq = 1; seq <= count; seq++) {
		struct nlmsghdr request = { sizeof(request),
					    RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_SYS_GET),
					    NLM_F_REQUEST, seq, 0 };
		struct sockaddr_nl from = { .nl_pid = 1 };

		if (sendto(fd, &request, sizeof(request), 0, (void *)&kernel, sizeof(kernel)) < 0 ||
		    recvfrom(fd, reply, sizeof(reply), MSG_DONTWAIT, (void *)&from,
			     &(socklen_t){ sizeof(from) }) < 0)
			err(1, "request %u", seq);
		if (reply->nlmsg_seq != seq || from.nl_pid)
			errx(1, "request %u got reply %u from %u", seq, reply->nlmsg_seq,
			     from.nl_pid);
	}
	if (recv(fd, reply, sizeof(reply), MSG_DONTWAIT) >= 0 || errno != EAGAIN)
		errx(1, "a reply was left over");
	printf("%d\n", signals);
	return 0;
}
