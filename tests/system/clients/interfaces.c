/* Prints what libc and the ioctls say about every interface, a fact on each line. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <ifaddrs.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <netdb.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#define ADDRESSES_MAX 64

static const char *spell(const struct sockaddr *address)
{
	static char text[NI_MAXHOST];
	const socklen_t len = address->sa_family == AF_INET ? sizeof(struct sockaddr_in) :
							      sizeof(struct sockaddr_in6);

	if (getnameinfo(address, len, text, sizeof(text), NULL, 0, NI_NUMERICHOST) != 0)
		errx(1, "getnameinfo has failed");
	return text;
}

static void list_addresses(void)
{
	struct ifaddrs *all;

	if (getifaddrs(&all) < 0)
		err(1, "getifaddrs");
	for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
		const struct sockaddr_ll *link = (const void *)each->ifa_addr;
		const struct rtnl_link_stats *statistics = each->ifa_data;

		if (link->sll_family == AF_PACKET)
			printf("link %s type %d length %d dropped %u\n", each->ifa_name,
			       link->sll_hatype, link->sll_halen, statistics->rx_dropped);
		else
			printf("address %s %s\n", each->ifa_name, spell(each->ifa_addr));
	}
	freeifaddrs(all);
}

static struct ifreq ask(int fd, unsigned long command, const char *name)
{
	struct ifreq request = { 0 };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (ioctl(fd, command, &request) < 0)
		err(1, "ioctl %#lx for %s", command, name);
	return request;
}

static void list_names(int fd)
{
	struct if_nameindex *all = if_nameindex();
	char name[IF_NAMESIZE];

	for (const struct if_nameindex *each = all; each->if_name; each++) {
		if (if_nametoindex(each->if_name) != each->if_index ||
		    !if_indextoname(each->if_index, name) || strcmp(name, each->if_name) != 0)
			errx(1, "the name and the index of %s disagree", each->if_name);
		printf("ioctl %s mtu %d running %d type %d\n", name,
		       ask(fd, SIOCGIFMTU, name).ifr_mtu,
		       (ask(fd, SIOCGIFFLAGS, name).ifr_flags & IFF_RUNNING) != 0,
		       ask(fd, SIOCGIFHWADDR, name).ifr_hwaddr.sa_family);
	}
	if_freenameindex(all);
}

static void list_configuration(int fd)
{
	struct ifreq entries[ADDRESSES_MAX] = { 0 };
	struct ifconf room = { 0 }, list = { .ifc_len = sizeof(entries), .ifc_req = entries };

	if (ioctl(fd, SIOCGIFCONF, &room) < 0 || ioctl(fd, SIOCGIFCONF, &list) < 0)
		err(1, "SIOCGIFCONF");
	if (room.ifc_len != list.ifc_len)
		errx(1, "SIOCGIFCONF has asked for the wrong room");
	for (size_t i = 0; i < list.ifc_len / sizeof(*entries); i++)
		printf("configured %s %s\n", entries[i].ifr_name, spell(&entries[i].ifr_addr));
}

int main(void)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	list_addresses();
	list_names(fd);
	list_configuration(fd);
	return 0;
}
