/*
 * The resources that the core holds for management datagrams.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/mad.c.
 */
#include "core/mad.h"

#define CQ_ENTRIES_PER_QP 640 /* 128 sends and 512 receives */

int mad_add_resources(struct rdmasim_port *port)
{
	const struct resource_owner core = { .kernel = "ib_core" };
	struct resource pd = { .kind = RDMASIM_RES_PD, .owner = core, .permanent = true };
	struct resource cq = {
		.kind = RDMASIM_RES_CQ,
		.owner = core,
		.permanent = true,
		.cq = {
			.entries = CQ_ENTRIES_PER_QP,
			.poll_context = CQ_POLL_UNBOUND_WORKQUEUE,
			.dim = port->dev->dim,
		},
	};
	struct resource qp = {
		.kind = RDMASIM_RES_QP,
		.owner = core,
		.permanent = true,
		.port = port->number,
		.state = QP_RTS,
	};
	int ret;

	/* On an InfiniBand adapter, the subnet manager's address handle uses the PD too. */
	if (protocol_is_infiniband(port->fixed.protocol) && port->number && !port->hw->whole)
		pd.users = 1;
	if (port_has_smi(port))
		cq.cq.entries += CQ_ENTRIES_PER_QP;

	ret = resource_add(port->dev, &pd, &qp.uses[USES_PD]);
	if (ret < 0)
		return ret;
	ret = resource_add(port->dev, &cq, &qp.uses[USES_CQ]);
	if (ret < 0)
		return ret;
	if (port_has_smi(port)) {
		qp.type = QP_SMI;
		ret = resource_add(port->dev, &qp, NULL);
		if (ret < 0)
			return ret;
	}
	qp.type = QP_GSI;
	return resource_add(port->dev, &qp, NULL);
}
