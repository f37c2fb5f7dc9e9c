/*
 * SIOCETHTOOL. The client's buffer starts with the command, and gets the answer.
 * Observable behaviour follows Linux 6.12, net/ethtool/ioctl.c.
 */
#include "views/ethtool/ethtool.h"

#include "model/netdev.h"
#include "views/ethtool/driver.h"

#define ETOOSMALL 525 /* one of the kernel's own errnos, which this ioctl lets out */

struct request {
	struct call *call;
	struct netdev *netdev;
	uint64_t address; /* of the buffer, in the client's memory */
};

static int read_buffer(const struct request *request, void *data, size_t len)
{
	return call_read_memory(request->call, request->address, data, len);
}

static int write_buffer(const struct request *request, size_t offset, const void *data, size_t len)
{
	return len ? call_write_memory(request->call, request->address + offset, data, len) : 0;
}

static int write_two_parts(const struct request *request, const void *head, size_t head_len,
			   const void *rest, size_t rest_len)
{
	int ret = write_buffer(request, 0, head, head_len);

	return ret < 0 ? ret : write_buffer(request, head_len, rest, rest_len);
}

static int get_driver_info(const struct request *request)
{
	struct ethtool_drvinfo info;
	int ret = ethtool_get_driver_info(request->call, request->netdev, &info);

	return ret < 0 ? ret : write_buffer(request, 0, &info, sizeof(info));
}

static int get_link(const struct request *request)
{
	struct ethtool_value value = { .cmd = ETHTOOL_GLINK };
	bool has_link;
	int ret = ethtool_get_link(request->call, request->netdev, &has_link);

	if (ret < 0)
		return ret;
	value.data = has_link;
	return write_buffer(request, 0, &value, sizeof(value));
}

/* The old form has room for the first 32 link modes only. */
static int get_old_settings(const struct request *request)
{
	struct ethtool_cmd answer = { .cmd = ETHTOOL_GSET };
	struct link_settings settings;
	int ret = ethtool_get_link_settings(request->call, request->netdev, &settings);

	if (ret < 0)
		return ret;
	answer.supported = settings.supported[0];
	answer.advertising = settings.advertised[0];
	answer.duplex = settings.duplex;
	answer.port = settings.port;
	answer.autoneg = settings.autoneg;
	ethtool_cmd_speed_set(&answer, settings.speed);
	return write_buffer(request, 0, &answer, sizeof(answer));
}

/* A client that guesses the size of the bitmaps wrongly is told it, as a negative number. */
static int get_link_settings(const struct request *request)
{
	enum { SUPPORTED, ADVERTISED, OF_PEER, BITMAPS };
	struct ethtool_link_settings asked, answer = { .cmd = ETHTOOL_GLINKSETTINGS };
	uint32_t bitmaps[BITMAPS][LINK_MODE_WORDS] = { 0 };
	struct link_settings settings;
	int ret = read_buffer(request, &asked, sizeof(asked));

	if (ret < 0)
		return ret;
	if (asked.link_mode_masks_nwords != LINK_MODE_WORDS) {
		answer.link_mode_masks_nwords = -LINK_MODE_WORDS;
		return write_buffer(request, 0, &answer, sizeof(answer));
	}
	ret = ethtool_get_link_settings(request->call, request->netdev, &settings);
	if (ret < 0)
		return ret;
	answer.link_mode_masks_nwords = LINK_MODE_WORDS;
	answer.speed = settings.speed;
	answer.duplex = settings.duplex;
	answer.port = settings.port;
	answer.autoneg = settings.autoneg;
	memcpy(bitmaps[SUPPORTED], settings.supported, sizeof(settings.supported));
	memcpy(bitmaps[ADVERTISED], settings.advertised, sizeof(settings.advertised));
	return write_two_parts(request, &answer, sizeof(answer), bitmaps, sizeof(bitmaps));
}

static int get_pause(const struct request *request)
{
	struct ethtool_pauseparam answer = { .cmd = ETHTOOL_GPAUSEPARAM };
	bool is_on;
	int ret = ethtool_get_pause(request->call, request->netdev, &is_on);

	if (ret < 0)
		return ret;
	answer.rx_pause = is_on;
	answer.tx_pause = is_on;
	return write_buffer(request, 0, &answer, sizeof(answer));
}

/* A netdev without a permanent address has one of zeros. */
static int get_permanent_address(const struct request *request)
{
	uint8_t address[NETDEV_ADDRESS_SIZE];
	struct ethtool_perm_addr head;
	int ret = read_buffer(request, &head, sizeof(head));

	if (ret < 0)
		return ret;
	if (head.size < request->netdev->config->address_len)
		return -ETOOSMALL;
	head.size = request->netdev->config->address_len;
	if (!netdev_permanent_address(request->netdev, address))
		memset(address, 0, sizeof(address));
	return write_two_parts(request, &head, sizeof(head), address, head.size);
}

/* The counters' names are the only set of strings that a simulated netdev has. */
static int count_strings(const struct request *request)
{
	const struct ethtool_list *list = ethtool_counters(request->netdev);
	struct ethtool_sset_info asked, answer = { .cmd = ETHTOOL_GSSET_INFO };
	int ret = list ? read_buffer(request, &asked, sizeof(asked)) : -ENOMEM;
	uint32_t count;

	if (ret < 0 || !asked.sset_mask)
		return ret;
	count = list->counters.len;
	if (count)
		answer.sset_mask = asked.sset_mask & BIT(ETH_SS_STATS);
	return write_two_parts(request, &answer, sizeof(answer), &count,
			       answer.sset_mask ? sizeof(count) : 0);
}

/* A client that expects another number of counters gets none. */
static uint32_t count_to_give(uint32_t expected, const struct ethtool_list *list)
{
	return expected && expected != list->counters.len ? 0 : list->counters.len;
}

static int get_strings(const struct request *request)
{
	const struct ethtool_list *list = ethtool_counters(request->netdev);
	AUTO(free) char *names = NULL;
	struct ethtool_gstrings head;
	int ret = list ? read_buffer(request, &head, sizeof(head)) : -ENOMEM;

	if (ret < 0)
		return ret;
	if (head.string_set != ETH_SS_STATS || !list->counters.len)
		return -EOPNOTSUPP;
	head.len = count_to_give(head.len, list);
	names = calloc(list->counters.len, ETH_GSTRING_LEN);
	if (!names)
		return -ENOMEM;
	for (size_t i = 0; i < head.len; i++)
		copy_string(names + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN,
			    list->counters.items[i].name);
	return write_two_parts(request, &head, sizeof(head), names,
			       (size_t)head.len * ETH_GSTRING_LEN);
}

static int get_counters(const struct request *request)
{
	AUTO(free) uint64_t *values = NULL;
	const struct ethtool_list *list;
	struct ethtool_stats head = { 0 };
	int ret = ethtool_get_counters(request->call, request->netdev, &list);

	if (ret == 0)
		ret = read_buffer(request, &head, sizeof(head));
	if (ret < 0)
		return ret;
	head.n_stats = count_to_give(head.n_stats, list);
	values = calloc(list->counters.len, sizeof(*values));
	if (!values)
		return -ENOMEM;
	for (size_t i = 0; i < head.n_stats; i++)
		values[i] = ethtool_value(request->netdev, &list->counters.items[i]);
	return write_two_parts(request, &head, sizeof(head), values,
			       head.n_stats * sizeof(*values));
}

/* The commands that anybody may give. Those without a function are not supported. */
static const struct {
	uint32_t number;
	int (*answer)(const struct request *request);
} open_commands[] = {
	{ ETHTOOL_GSET, get_old_settings },
	{ ETHTOOL_GDRVINFO, get_driver_info },
	{ ETHTOOL_GLINK, get_link },
	{ ETHTOOL_GPAUSEPARAM, get_pause },
	{ ETHTOOL_GSSET_INFO, count_strings },
	{ ETHTOOL_GSTRINGS, get_strings },
	{ ETHTOOL_GSTATS, get_counters },
	{ ETHTOOL_GPERMADDR, get_permanent_address },
	{ ETHTOOL_GLINKSETTINGS, get_link_settings },
	/* clang-format off */
	{ ETHTOOL_GMSGLVL }, { ETHTOOL_GCOALESCE }, { ETHTOOL_GRINGPARAM }, { ETHTOOL_GRXCSUM },
	{ ETHTOOL_GTXCSUM }, { ETHTOOL_GSG }, { ETHTOOL_GPHYSTATS }, { ETHTOOL_GTSO },
	{ ETHTOOL_GUFO }, { ETHTOOL_GGSO }, { ETHTOOL_GGRO }, { ETHTOOL_GFLAGS },
	{ ETHTOOL_GPFLAGS }, { ETHTOOL_GRXFH }, { ETHTOOL_GRXRINGS }, { ETHTOOL_GRXCLSRLCNT },
	{ ETHTOOL_GRXCLSRULE }, { ETHTOOL_GRXCLSRLALL }, { ETHTOOL_GRXFHINDIR }, { ETHTOOL_GRSSH },
	{ ETHTOOL_GFEATURES }, { ETHTOOL_GCHANNELS }, { ETHTOOL_GET_TS_INFO }, { ETHTOOL_GEEE },
	{ ETHTOOL_GTUNABLE }, { ETHTOOL_PHY_GTUNABLE }, { ETHTOOL_GFECPARAM },
	/* clang-format on */
};

int ethtool_handle_ioctl(struct ifreq_handler *handler, struct call *call, unsigned int command,
			 struct ifreq *ifreq)
{
	const struct ethtool_view *view = container_of(handler, struct ethtool_view, ioctls);
	struct request request = { .call = call, .address = (uintptr_t)ifreq->ifr_data };
	char name[NETDEV_NAME_SIZE];
	uint32_t number;
	int ret;

	/* What follows a colon is the label of an address. */
	copy_string(name, sizeof(name), ifreq->ifr_name);
	name[strcspn(name, ":")] = '\0';
	request.netdev = netdev_by_name(&view->host->world, &call->who, name);
	if (!request.netdev)
		return IFREQ_NOT_OURS;
	ret = read_buffer(&request, &number, sizeof(number));
	if (ret < 0)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(open_commands); i++)
		if (open_commands[i].number == number)
			return open_commands[i].answer ? open_commands[i].answer(&request) :
							 -EOPNOTSUPP;
	return call->who.admin ? -EOPNOTSUPP : -EPERM;
}
