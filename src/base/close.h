/* For a helper, which must hold nothing of its parent's open. */
#ifndef BASE_CLOSE_H
#define BASE_CLOSE_H

/* Closes every descriptor but these two, which may be the same. */
void close_all_but(int kept, int also_kept);

/* Gives the thread a table of its own with only @kept. Where that is refused, nothing changes. */
void close_in_this_thread_all_but(int kept);

#endif
