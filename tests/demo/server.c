/* A toy search server to explore. Three threads answer batches of requests. It has a hot path
 * (score_document), a recursion (merge_sort), and one slow request, whose path asks for the latest
 * index. While that is reloaded it holds a lock, for which the other threads wait.
 * Marks add what names cannot say: the work in a request, a frame a batch, a plot and messages. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* `callsight build` supplies the header. A plain `make` needs none, and leaves the marks out. */
#ifdef CALLSIGHT_ENABLE
#include <callsight.h>
#define MARK(mark) CALLSIGHT_##mark
#else
#define MARK(mark)
#endif

enum {
    WORKERS = 3,
    BATCHES = 40,
    REQUESTS_A_BATCH = 10,
    SLOW_REQUEST = 753
};
enum {
    DOCUMENTS = 48,
    WORDS_A_DOCUMENT = 2048,
    VOCABULARY = 512,
    MOST_TERMS = 4
};

typedef struct {
    int id;
    const char *path;
    char line[128];
    unsigned terms[MOST_TERMS];
    int term_count;
} Request;

typedef struct {
    int document;
    unsigned score;
} Hit;

typedef struct {
    int number;
    int index_version;
    pthread_t thread;
    uint32_t checksum;
} Worker;

static uint16_t words[DOCUMENTS][WORDS_A_DOCUMENT];
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static int index_version;

static uint32_t checksum(const char *text, int rounds)
{
    uint32_t sum = 2166136261U;
    for (int round = 0; round < rounds; round++)
        for (const char *at = text; *at; at++)
            sum = (sum ^ (unsigned char)*at) * 16777619U;
    return sum;
}

static void build_index(void)
{
    uint32_t state = 1;
    for (int document = 0; document < DOCUMENTS; document++) {
        for (int i = 0; i < WORDS_A_DOCUMENT; i++) {
            state = state * 1664525U + 1013904223U;
            words[document][i] = (uint16_t)((state >> 16) % VOCABULARY);
        }
    }
}

static void read_from_disk(void)
{
    usleep(50000);
}

static void reload_index(void)
{
    MARK(MESSAGE_COLORED("the index is stale: reloading it", 0xe5a50a));
    pthread_mutex_lock(&index_lock);
    read_from_disk();
    index_version++;
    pthread_mutex_unlock(&index_lock);
    MARK(MESSAGE("index reloaded"));
}

static void parse_request(Request *request)
{
    snprintf(request->line, sizeof request->line, "GET %s?q=%d HTTP/1.1", request->path,
             request->id);
    request->term_count = 1 + request->id % MOST_TERMS;
    for (int i = 0; i < request->term_count; i++)
        request->terms[i] = checksum(request->line, 40 + i) % VOCABULARY;
}

static unsigned score_document(const Request *request, int document)
{
    unsigned score = 0;
    for (int term = 0; term < request->term_count; term++)
        for (int i = 0; i < WORDS_A_DOCUMENT; i++)
            if (words[document][i] == request->terms[term])
                score = score * 3 + (unsigned)(WORDS_A_DOCUMENT - i);
    return score;
}

static void merge_sort(Hit *hits, int count)
{
    if (count < 2)
        return;
    int half = count / 2;
    merge_sort(hits, half);
    merge_sort(hits + half, count - half);
    Hit merged[DOCUMENTS];
    for (int i = 0, left = 0, right = half; i < count; i++) {
        int take_left = right == count || (left < half && hits[left].score >= hits[right].score);
        merged[i] = hits[take_left ? left++ : right++];
    }
    memcpy(hits, merged, (size_t)count * sizeof *hits);
}

static void search(const Request *request, Hit *hits)
{
    if (strcmp(request->path, "/latest") == 0)
        reload_index();
    MARK(ZONE_BEGIN("scan terms"));
    MARK(ZONE_VALUE(request->term_count));
    MARK(ZONE_TEXT(request->line));
    for (int document = 0; document < DOCUMENTS; document++)
        hits[document] = (Hit){document, score_document(request, document)};
    MARK(ZONE_END());
    merge_sort(hits, DOCUMENTS);
}

static uint32_t render_hit(const Hit *hit)
{
    char html[96];
    snprintf(html, sizeof html, "<li><a href=\"/doc/%d\">%u</a></li>", hit->document, hit->score);
    return checksum(html, 40);
}

static uint32_t render_page(const Hit *hits)
{
    uint32_t sum = 0;
    MARK(ZONE("render hits"));
    MARK(ZONE_VALUE(10));
    for (int i = 0; i < 10; i++)
        sum += render_hit(&hits[i]);
    return sum;
}

static uint32_t handle_request(int id, const char *path)
{
    Request request = {.id = id, .path = path};
    Hit hits[DOCUMENTS];
    parse_request(&request);
    search(&request, hits);
    return render_page(hits);
}

static int check_index(void)
{
    pthread_mutex_lock(&index_lock);
    int version = index_version;
    pthread_mutex_unlock(&index_lock);
    return version;
}

static void answer_batch(Worker *worker, int batch)
{
    int first = (batch * WORKERS + worker->number) * REQUESTS_A_BATCH;
    for (int id = first; id < first + REQUESTS_A_BATCH; id++)
        worker->checksum += handle_request(id, id == SLOW_REQUEST ? "/latest"
                                               : id % 5           ? "/search"
                                                                  : "/images");
}

static void *serve(void *argument)
{
    Worker *worker = argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%d", worker->number);
    pthread_setname_np(pthread_self(), name);
    MARK(MESSAGE("ready for requests"));
    for (int batch = 0; batch < BATCHES; batch++) {
        if (worker->number == 0) {
            MARK(FRAME());
            MARK(PLOT("requests waiting", (BATCHES - batch) * REQUESTS_A_BATCH));
        }
        worker->index_version = check_index();
        answer_batch(worker, batch);
    }
    return NULL;
}

int main(void)
{
    Worker workers[WORKERS] = {{0}};
    MARK(APP_INFO("toy search server, 3 workers"));
    build_index();
    for (int i = 1; i < WORKERS; i++) {
        workers[i].number = i;
        if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]) != 0)
            return 1;
    }
    serve(&workers[0]);

    uint32_t sum = workers[0].checksum;
    for (int i = 1; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        sum += workers[i].checksum;
    }
    printf("answered %d requests, checksum %08x\n", WORKERS * BATCHES * REQUESTS_A_BATCH, sum);
    return 0;
}
