#include "sim.h"

PyObject *sim_clock_type;

void *sim_reserve(void *items, size_t *room, size_t wanted, size_t item_size) {
    if (items && wanted <= *room) return items;
    size_t ample = 2 * wanted + 8;
    if (!(items = PyMem_Realloc(items, ample * item_size))) return PyErr_NoMemory();
    *room = ample;
    return items;
}

int sim_count_arguments(Py_ssize_t given, Py_ssize_t least, Py_ssize_t most) {
    if (least <= given && given <= most) return 0;
    PyErr_Format(PyExc_TypeError, "expected %zd to %zd arguments, got %zd", least, most, given);
    return -1;
}

int sim_seconds(double *seconds, PyObject *number) {
    *seconds = PyFloat_AsDouble(number);
    return *seconds == -1 && PyErr_Occurred() ? -1 : 0;
}

int sim_discard(PyObject *result) {
    Py_XDECREF(result);
    return result ? 0 : -1;
}

void sim_free(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

static PyObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    return type && PyModule_AddType(module, (PyTypeObject *)type) == 0 ? type : NULL;
}

/* cffi makes the module, as it does the project's others, and calls this without the interpreter's lock. */
void sim_add_types(void) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *module = PyImport_AddModule(SIM_MODULE);
    if (!(module && (sim_clock_type = add_type(module, &sim_clock_spec)) && add_type(module, &sim_timer_spec) &&
          add_type(module, &sim_line_spec)))
        PyErr_WriteUnraisable(NULL);
    PyGILState_Release(lock);
}
