# An ordinary Makefile. Without inlining, so that the call tree reads like the source.
CFLAGS = -O1 -g -fno-inline -pthread

server: server.c
	$(CC) $(CFLAGS) -o $@ server.c
