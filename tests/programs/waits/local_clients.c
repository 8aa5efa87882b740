/* Waits in turn on two connections to a Unix socket of its own. */
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

int main(void)
{
    struct sockaddr_un address = {AF_UNIX, "service.socket"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 2))
        return 1;
    for (int turn = 0; turn < 2; turn++) {
        int client = socket(AF_UNIX, SOCK_STREAM, 0);
        setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 400000},
                   sizeof(struct timeval));
        if (connect(client, (struct sockaddr *)&address, sizeof address) ||
            accept(listener, 0, 0) < 0)
            return 1;
        recv(client, &(char){0}, 1, 0);
    }
    return 0;
}
