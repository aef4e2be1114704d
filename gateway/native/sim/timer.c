/* One action whose time can be moved. An event is never taken off the clock: one that comes too early sets another. */
#include "sim.h"

typedef struct {
    PyObject_HEAD
    sim_clock *clock;
    PyObject *action;
    double time;
    double *queued; /* the times at which the clock will wake it, the soonest last */
    size_t count, room;
} timer;

static int wake(PyObject *subject);

static int set(timer *self, double time) {
    self->time = time = time > self->clock->now ? time : self->clock->now;
    if (time >= (self->count ? self->queued[self->count - 1] : HUGE_VAL)) return 0;
    double *queued = sim_reserve(self->queued, &self->room, self->count + 1, sizeof *queued);
    if (!queued) return -1;
    self->queued = queued;
    if (sim_schedule(self->clock, time, wake, (PyObject *)self)) return -1;
    queued[self->count++] = time;
    return 0;
}

static int wake(PyObject *subject) {
    timer *self = (timer *)subject;
    if (self->time > self->queued[--self->count]) return set(self, self->time);
    self->time = HUGE_VAL;
    return sim_discard(PyObject_CallNoArgs(self->action));
}

static PyObject *timer_set(timer *self, PyObject *number) {
    double time;
    return sim_seconds(&time, number) || set(self, time) ? NULL : Py_NewRef(Py_None);
}

static PyObject *timer_cancel(timer *self, PyObject *Py_UNUSED(nothing)) {
    self->time = HUGE_VAL;
    Py_RETURN_NONE;
}

static PyObject *timer_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *clock, *action;
    if (!PyArg_ParseTuple(arguments, "O!O", sim_clock_type, &clock, &action)) return NULL;
    timer *self = (timer *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->clock = (sim_clock *)Py_NewRef(clock);
    self->action = Py_NewRef(action);
    self->time = HUGE_VAL;
    return (PyObject *)self;
}

/* It needs no `tp_clear`: what it refers to is older than it, so any cycle has a link that was changed later. */
static int timer_traverse(timer *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->clock);
    Py_VISIT(self->action);
    return 0;
}

static void timer_dealloc(timer *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF((PyObject *)self->clock);
    Py_DECREF(self->action);
    PyMem_Free(self->queued);
    sim_free((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"set", (PyCFunction)timer_set, METH_O, NULL},
    {"cancel", (PyCFunction)timer_cancel, METH_NOARGS, NULL},
    {0},
};
static PyMemberDef members[] = {{"time", T_DOUBLE, offsetof(timer, time), READONLY, NULL}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_new, timer_new},   {Py_tp_traverse, timer_traverse}, {Py_tp_dealloc, timer_dealloc},
    {Py_tp_methods, methods}, {Py_tp_members, members},         {0},
};
PyType_Spec sim_timer_spec = {SIM_MODULE ".Timer", sizeof(timer), 0, SIM_FLAGS, slots};
