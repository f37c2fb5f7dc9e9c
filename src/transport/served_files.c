/* A count of opens for each inode number. */
#include "transport/served_files.h"

#include <pthread.h>

#include "base/map.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map open_counts; /* each value points to a size_t */

static size_t *find_or_add_count(uint64_t inode)
{
	size_t *count = map_get(&open_counts, inode);

	if (count)
		return count;
	count = calloc(1, sizeof(*count));
	if (count && map_put(&open_counts, inode, count) == 0)
		return count;
	free(count);
	return NULL;
}

int served_files_add(uint64_t inode)
{
	size_t *count;

	pthread_mutex_lock(&lock);
	count = find_or_add_count(inode);
	if (count)
		(*count)++;
	pthread_mutex_unlock(&lock);
	return count ? 0 : -ENOMEM;
}

void served_files_remove(uint64_t inode)
{
	size_t *count;

	pthread_mutex_lock(&lock);
	count = map_get(&open_counts, inode);
	if (--*count == 0) {
		map_remove(&open_counts, inode);
		free(count);
	}
	if (open_counts.len == 0)
		map_free(&open_counts);
	pthread_mutex_unlock(&lock);
}

bool served_files_exist(void)
{
	bool exist;

	pthread_mutex_lock(&lock);
	exist = open_counts.len > 0;
	pthread_mutex_unlock(&lock);
	return exist;
}

bool served_files_has(uint64_t inode)
{
	bool has;

	pthread_mutex_lock(&lock);
	has = map_get(&open_counts, inode) != NULL;
	pthread_mutex_unlock(&lock);
	return has;
}
