/* Which provider serves a device. Like libibverbs, this goes by the kernel's number for the driver.
 */
#include "views/uverbs/providers/failing.h"

static const struct provider *const providers[] = {
	&mlx5_provider, &rxe_provider,	&mlx4_provider,	 &bnxt_re_provider,
	&efa_provider,	&hfi1_provider, &irdma_provider, &siw_provider,
};

const struct provider *provider_for(const struct rdmasim_device *dev)
{
	static const struct provider plain = { .driver_id = RDMA_DRIVER_UNKNOWN };

	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (providers[i]->driver_id == dev->attr.driver_id)
			return providers[i];
	return &plain;
}
