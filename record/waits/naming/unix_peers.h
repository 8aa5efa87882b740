/* Which Unix sockets are connected to which. /proc does not tell, but sock_diag(7) does. */
#pragma once

#include "common/containers/array.h"

struct unix_pair {
    uint32_t inode, peer;
};
typedef ARRAY(struct unix_pair) unix_pair_array;

/* Those of calrec's own network namespace; none if the kernel will not say. The caller frees. */
unix_pair_array unix_peers_list();
