/* Virtual time: a queue of things to do, which jumps from each to the next. */
#include "sim.h"

static int precedes(const sim_event *one, const sim_event *other) {
    return one->time < other->time || (one->time == other->time && one->order < other->order);
}

int sim_schedule(sim_clock *clock, double time, sim_handler handler, PyObject *subject) {
    sim_event *events = sim_reserve(clock->events, &clock->room, clock->count + 1, sizeof *events);
    if (!events) return -1;
    clock->events = events;
    sim_event event = {time > clock->now ? time : clock->now, clock->order++, handler, Py_NewRef(subject)};
    size_t at = clock->count++;
    for (; at && precedes(&event, &events[(at - 1) / 2]); at = (at - 1) / 2) events[at] = events[(at - 1) / 2];
    events[at] = event;
    return 0;
}

static sim_event pop(sim_clock *clock) {
    sim_event *events = clock->events, first = events[0], last = events[--clock->count];
    size_t at = 0;
    for (size_t child = 1; child < clock->count; at = child, child = 2 * at + 1) {
        if (child + 1 < clock->count && precedes(&events[child + 1], &events[child])) child++;
        if (precedes(&last, &events[child])) break;
        events[at] = events[child];
    }
    events[at] = last;
    return first;
}

static int advance(sim_clock *clock, double time) {
    if (!(time > clock->now)) return 0;
    PyObject *now = PyFloat_FromDouble(time);
    if (!now) return -1;
    Py_DECREF(clock->now_object);
    clock->now_object = now;
    clock->now = time;
    return 0;
}

static int call(PyObject *action) { return sim_discard(PyObject_CallNoArgs(action)); }

/* 1 if the condition holds, and else 0 or -1. */
static int holds(PyObject *condition) {
    if (condition == Py_None) return 0;
    PyObject *result = PyObject_CallNoArgs(condition);
    int truth = result ? PyObject_IsTrue(result) : -1;
    Py_XDECREF(result);
    return truth;
}

static PyObject *clock_at(sim_clock *self, PyObject *const *arguments, Py_ssize_t count) {
    double time;
    if (sim_count_arguments(count, 2, 2) || sim_seconds(&time, arguments[0])) return NULL;
    return sim_schedule(self, time, call, arguments[1]) ? NULL : Py_NewRef(Py_None);
}

static PyObject *clock_run_to(sim_clock *self, PyObject *const *arguments, Py_ssize_t count) {
    double time;
    if (sim_count_arguments(count, 1, 2) || sim_seconds(&time, arguments[0])) return NULL;
    int done;
    while (!(done = holds(count == 2 ? arguments[1] : Py_None))) {
        if (!self->count || self->events[0].time > time) return advance(self, time) ? NULL : Py_NewRef(Py_False);
        sim_event event = pop(self);
        int failed = advance(self, event.time) || event.handler(event.subject);
        Py_DECREF(event.subject);
        if (failed) return NULL;
    }
    return done < 0 ? NULL : Py_NewRef(Py_True);
}

static PyObject *clock_next_time(sim_clock *self, void *Py_UNUSED(closure)) {
    return PyFloat_FromDouble(self->count ? self->events[0].time : HUGE_VAL);
}

static PyObject *clock_new(PyTypeObject *type, PyObject *Py_UNUSED(arguments), PyObject *Py_UNUSED(keywords)) {
    sim_clock *self = (sim_clock *)PyType_GenericAlloc(type, 0);
    if (self && !(self->now_object = PyFloat_FromDouble(0))) Py_CLEAR(self);
    return (PyObject *)self;
}

static int clock_traverse(sim_clock *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    for (size_t at = 0; at < self->count; at++) Py_VISIT(self->events[at].subject);
    return 0;
}

static int clock_clear(sim_clock *self) {
    while (self->count) Py_DecRef(self->events[--self->count].subject);
    return 0;
}

static void clock_dealloc(sim_clock *self) {
    PyObject_GC_UnTrack(self);
    clock_clear(self);
    PyMem_Free(self->events);
    Py_XDECREF(self->now_object);
    sim_free((PyObject *)self);
}

static PyMethodDef methods[] = {{"at", FASTCALL(clock_at), NULL}, {"run_to", FASTCALL(clock_run_to), NULL}, {0}};
static PyMemberDef members[] = {{"now", T_OBJECT_EX, offsetof(sim_clock, now_object), READONLY, NULL}, {0}};
static PyGetSetDef properties[] = {{"next_time", (getter)clock_next_time, NULL, NULL, NULL}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_new, clock_new},         {Py_tp_traverse, clock_traverse},
    {Py_tp_clear, clock_clear},     {Py_tp_dealloc, clock_dealloc},
    {Py_tp_methods, methods},       {Py_tp_members, members},
    {Py_tp_getset, properties},     {0},
};
PyType_Spec sim_clock_spec = {SIM_MODULE ".EventQueue", sizeof(sim_clock), 0, SIM_FLAGS | Py_TPFLAGS_BASETYPE, slots};
