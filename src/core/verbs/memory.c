/*
 * Memory regions, memory windows and their keys. Observable behaviour follows Linux 6.12,
 * drivers/infiniband/core/umem.c and sw/rxe/rxe_mw.c.
 */
#include "core/verbs/parts.h"

#define KEY_TAG_BITS 8 /* the low byte of a key, which a program chooses when it binds a window */
#define KEY_TAG_MASK 0xffU
#define FIRST_KEY 0x1000 /* providers give special meanings to some keys below this */

#define DEVICE_FLUSH_GLOBAL (UINT64_C(1) << 38)
#define DEVICE_FLUSH_PERSISTENT (UINT64_C(1) << 39)

#define ACCESS_REMOTE_CHANGE (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define ACCESS_MAY_WRITE (IBV_ACCESS_LOCAL_WRITE | ACCESS_REMOTE_CHANGE | IBV_ACCESS_MW_BIND)

/* Keys. */

/* A permutation of all 32-bit numbers, so no key comes again before every other has. */
static uint32_t scramble(uint32_t count)
{
	count *= 0x9e3779b1U;
	count ^= count >> 15;
	count *= 0x85ebca6bU;
	return count ^ (count >> 13);
}

/* Keys are the same in every run, but a stale key, or one of another device, opens nothing. */
static int give_key(struct rdmasim_device *dev, struct verbs_region *region)
{
	struct map *regions = &dev->verbs->regions;

	do
		region->key = scramble(++dev->host->verbs->keys_made);
	while (region->key < FIRST_KEY || map_get(regions, region->key >> KEY_TAG_BITS));
	return map_put(regions, region->key >> KEY_TAG_BITS, region);
}

static void release_region(struct verbs_region *region)
{
	map_remove(&region->pd->object.context->dev->verbs->regions, region->key >> KEY_TAG_BITS);
	verbs_drop(&region->pd->object);
}

static struct verbs_region *find_key(const struct rdmasim_device *dev, uint32_t key)
{
	struct verbs_region *region;

	if (!dev->verbs)
		return NULL;
	region = map_get(&dev->verbs->regions, key >> KEY_TAG_BITS);
	return region && region->key == key ? region : NULL;
}

const struct verbs_region *verbs_find_region(const struct rdmasim_device *dev, uint32_t key)
{
	const struct verbs_region *region = find_key(dev, key);

	return region && region->valid ? region : NULL;
}

/* Regions. */

static int check_access(const struct rdmasim_device *dev, uint32_t access)
{
	uint32_t refused = IBV_ACCESS_ON_DEMAND | verbs_rules_of(dev)->refused_access;

	if ((access & ACCESS_REMOTE_CHANGE) && !(access & IBV_ACCESS_LOCAL_WRITE))
		return -EINVAL;
	if (access & ~ACCESS_KNOWN)
		return -EINVAL;
	if (!(dev->attr.cap_flags & DEVICE_FLUSH_GLOBAL))
		refused |= ACCESS_FLUSH_GLOBAL;
	if (!(dev->attr.cap_flags & DEVICE_FLUSH_PERSISTENT))
		refused |= ACCESS_FLUSH_PERSISTENT;
	return access & refused ? -EOPNOTSUPP : 0;
}

static bool iova_fits_start(const struct verbs_region *region)
{
	return region->start % RDMASIM_PAGE_SIZE == region->iova % RDMASIM_PAGE_SIZE;
}

/* The kernel pins every page that the region touches. An empty region may touch one. */
static int check_memory(const struct rdmasim_device *dev, const struct verbs_region *region)
{
	const uint64_t highest = MAX(region->start, region->iova);
	const struct memory_range range = { region->start, MAX(region->length, 1) };
	int ret;

	if (add_saturating(highest, region->length) > UINT64_MAX - (RDMASIM_PAGE_SIZE - 1))
		return -EINVAL;
	if (!region->length && region->start % RDMASIM_PAGE_SIZE == 0)
		return -EINVAL;
	if (region->length > verbs_limits_of(dev)->max_mr_size ||
	    region->length / RDMASIM_PAGE_SIZE > UINT32_MAX)
		return -EINVAL;
	ret = region->memory->ops->check(region->memory, range, region->access & ACCESS_MAY_WRITE);
	return ret < 0 ? -EFAULT : 0;
}

static int check_new_mr(struct call *call, struct rdmasim_device *dev,
			const struct verbs_region *wanted)
{
	int ret = driver_permit_verb(call, dev, OP_REG_MR);

	if (ret < 0)
		return ret;
	if (!iova_fits_start(wanted))
		return -EINVAL;
	ret = check_access(dev, wanted->access);
	if (ret < 0)
		return ret;
	return check_memory(dev, wanted);
}

/* Gives @mr all of @wanted that a program chooses. */
static void set_mr(struct verbs_mr *mr, const struct verbs_region *wanted)
{
	struct resource *shown = mr->object.resource;

	verbs_hold(&wanted->pd->object);
	mr->region = (struct verbs_region){
		.key = mr->region.key,
		.valid = true,
		.pd = wanted->pd,
		.memory = address_space_hold(wanted->memory),
		.start = wanted->start,
		.iova = wanted->iova,
		.length = wanted->length,
		.access = wanted->access,
	};
	shown->uses[USES_PD] = wanted->pd->object.resource;
	shown->mr.length = wanted->length;
	shown->mr.key = mr->region.key;
}

int verbs_reg_mr(struct call *call, const struct verbs_region *wanted, struct verbs_mr **mr)
{
	const struct resource shown = { .kind = RDMASIM_RES_MR };
	struct verbs_ucontext *context = wanted->pd->object.context;
	struct verbs_object *object;
	struct verbs_mr *made;
	int ret = check_new_mr(call, context->dev, wanted);

	if (ret < 0)
		return ret;
	ret = verbs_add_object(context, VERBS_MR, sizeof(*made), &shown, &object);
	if (ret != 0)
		return ret;
	made = container_of(object, struct verbs_mr, object);
	if (give_key(context->dev, &made->region) < 0) {
		verbs_free_object(object);
		return -ENOMEM;
	}
	set_mr(made, wanted);
	made->pinned_for_writing = wanted->access & ACCESS_MAY_WRITE;
	*mr = made;
	return 0;
}

static struct verbs_region changed_region(const struct verbs_mr *mr, uint32_t changes,
					  const struct verbs_region *wanted)
{
	struct verbs_region region = mr->region;

	if (changes & IBV_REREG_MR_CHANGE_TRANSLATION) {
		region.memory = wanted->memory;
		region.start = wanted->start;
		region.iova = wanted->iova;
		region.length = wanted->length;
	}
	if (changes & IBV_REREG_MR_CHANGE_PD)
		region.pd = wanted->pd;
	if (changes & IBV_REREG_MR_CHANGE_ACCESS)
		region.access = wanted->access;
	return region;
}

static int check_changed_mr(const struct verbs_mr *mr, uint32_t changes,
			    const struct verbs_region *region)
{
	const struct rdmasim_device *dev = mr->object.context->dev;
	const uint32_t supported = verbs_rules_of(dev)->mr_changes;
	int ret;

	if (!supported)
		return -EOPNOTSUPP;
	if (!changes || !iova_fits_start(region))
		return -EINVAL;
	ret = check_access(dev, region->access);
	if (ret < 0)
		return ret;
	if (changes & ~supported)
		return -EOPNOTSUPP;
	/* A driver that cannot pin other pages cannot pin the same pages anew either. */
	if (!(supported & IBV_REREG_MR_CHANGE_TRANSLATION))
		return (region->access & ACCESS_MAY_WRITE) && !mr->pinned_for_writing ? -EACCES : 0;
	if (mr->object.users)
		return -EINVAL;
	return check_memory(dev, region);
}

int verbs_rereg_mr(struct call *call, struct verbs_mr *mr, uint32_t changes,
		   const struct verbs_region *wanted)
{
	const struct verbs_region before = mr->region;
	const struct verbs_region after = changed_region(mr, changes, wanted);
	struct rdmasim_device *dev = mr->object.context->dev;
	int ret = driver_permit_verb(call, dev, OP_REG_MR);

	if (ret < 0)
		return ret;
	ret = check_changed_mr(mr, changes, &after);
	if (ret < 0)
		return ret;
	set_mr(mr, &after);
	verbs_drop(&before.pd->object);
	address_space_release(before.memory);
	device_changed(dev);
	return 0;
}

void verbs_release_mr(struct verbs_object *object)
{
	struct verbs_mr *mr = container_of(object, struct verbs_mr, object);

	release_region(&mr->region);
	address_space_release(TAKE(mr->region.memory));
}

/* Windows. A bound window uses its MR, and so needs no hold on the memory. */

int verbs_alloc_mw(struct verbs_pd *pd, enum ibv_mw_type type, struct verbs_mw **mw)
{
	struct verbs_ucontext *context = pd->object.context;
	struct verbs_object *object;
	struct verbs_mw *made;
	int ret = verbs_add_object(context, VERBS_MW, sizeof(*made), NULL, &object);

	if (ret != 0)
		return ret;
	made = container_of(object, struct verbs_mw, object);
	made->type = type;
	made->region = (struct verbs_region){ .is_window = true, .pd = pd };
	if (type == IBV_MW_TYPE_1 || type == IBV_MW_TYPE_2)
		ret = give_key(context->dev, &made->region);
	else
		ret = -EINVAL;
	if (ret < 0) {
		verbs_free_object(object);
		return ret;
	}
	verbs_hold(&pd->object);
	*mw = made;
	return 0;
}

static void unbind(struct verbs_mw *mw)
{
	if (mw->mr)
		verbs_drop(&TAKE(mw->mr)->object);
	mw->region = (struct verbs_region){ .key = mw->region.key,
					    .is_window = true,
					    .pd = mw->region.pd };
}

void verbs_release_mw(struct verbs_object *object)
{
	struct verbs_mw *mw = container_of(object, struct verbs_mw, object);

	unbind(mw);
	release_region(&mw->region);
}

/* Each gives what has @key in the PD of @qp, or NULL. */
static struct verbs_mw *find_mw(const struct verbs_qp *qp, uint32_t key)
{
	struct verbs_region *region = find_key(qp->object.context->dev, key);

	if (!region || !region->is_window || region->pd != qp->pd)
		return NULL;
	return container_of(region, struct verbs_mw, region);
}

static struct verbs_mr *find_mr(const struct verbs_qp *qp, uint32_t key)
{
	struct verbs_region *region = find_key(qp->object.context->dev, key);

	if (!region || region->is_window || region->pd != qp->pd)
		return NULL;
	return container_of(region, struct verbs_mr, region);
}

static bool window_takes(const struct verbs_mw *mw, const struct verbs_bind *bind)
{
	if (bind->access & (~ACCESS_KNOWN | IBV_ACCESS_HUGETLB))
		return false;
	if (mw->type == IBV_MW_TYPE_1)
		return !(bind->access & IBV_ACCESS_ZERO_BASED);
	return !mw->mr && bind->length;
}

static bool region_takes(const struct verbs_region *region, const struct verbs_bind *bind)
{
	if (!(region->access & IBV_ACCESS_MW_BIND) || (region->access & IBV_ACCESS_ZERO_BASED))
		return false;
	if ((bind->access & ACCESS_REMOTE_CHANGE) && !(region->access & IBV_ACCESS_LOCAL_WRITE))
		return false;
	return bind->address >= region->iova && bind->length <= region->length &&
		bind->address - region->iova <= region->length - bind->length;
}

/* A length of 0 unbinds a window of type 1. */
bool verbs_bind_window(struct verbs_qp *qp, const struct verbs_bind *bind)
{
	struct verbs_mw *mw = find_mw(qp, bind->mw_key);
	struct verbs_mr *mr = find_mr(qp, bind->mr_key);

	if (!mw || !window_takes(mw, bind))
		return false;
	if (bind->length && !(mr && region_takes(&mr->region, bind)))
		return false;
	unbind(mw);
	mw->region.key = (mw->region.key & ~KEY_TAG_MASK) | (bind->new_key & KEY_TAG_MASK);
	if (!bind->length)
		return true;

	verbs_hold(&mr->object);
	mw->mr = mr;
	mw->region.valid = true;
	mw->region.only_qp = mw->type == IBV_MW_TYPE_2 ? qp : NULL;
	mw->region.memory = mr->region.memory;
	mw->region.start = mr->region.start + (bind->address - mr->region.iova);
	mw->region.iova = bind->access & IBV_ACCESS_ZERO_BASED ? 0 : bind->address;
	mw->region.length = bind->length;
	mw->region.access = bind->access;
	return true;
}

/* Of MRs, only those of fast registration can be invalidated, and a program has none. */
bool verbs_invalidate_key(struct verbs_qp *qp, uint32_t key)
{
	struct verbs_mw *mw = find_mw(qp, key);

	if (!mw || mw->type != IBV_MW_TYPE_2)
		return false;
	unbind(mw);
	return true;
}

bool verbs_has_windows(const struct verbs_qp *qp)
{
	id_table_each(const struct verbs_mw, mw, &qp->object.context->objects[VERBS_MW])
		if (mw->region.only_qp == qp)
			return true;
	return false;
}

void verbs_unbind_windows(struct verbs_qp *qp)
{
	id_table_each(struct verbs_mw, mw, &qp->object.context->objects[VERBS_MW])
		if (mw->region.only_qp == qp)
			unbind(mw);
}
