/* Rotations in fixed point. Angles are in radians, and all numbers have TURN_POINT fraction bits. */
#ifndef MVC_ROTATION_H
#define MVC_ROTATION_H

#include "fixed.h"

#define TURN_POINT 28
#define TURN_ONE ((int64_t)1 << TURN_POINT)

/* w, x, y, z. No part of an argument may pass 2. */
typedef struct {
    int64_t part[4];
} quaternion;

/* Roll, pitch and yaw, each within 8. */
quaternion mvc_from_angles(const int64_t angles[3]);
void mvc_to_angles(int64_t angles[3], quaternion q);

/* q, then a small turn about the body's axes, each part within 2. The result has length 1. */
quaternion mvc_turned(quaternion q, const int64_t turn[3]);

/* The small turn that leads from one rotation to another. */
void mvc_turn_between(int64_t turn[3], quaternion from, quaternion to);

/* The size of the fourth part of a unit quaternion, from the other three. */
int64_t mvc_fourth_part(const int64_t part[3]);

#endif
