"""The vehicle's streams: its flight as noisy sensors see it."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from rfbench.frames import Talker, mavlink
from rfbench.vehicle.flight import HOME, Flight, to_degrees

NOMINAL_RATE = 1650.0
"""Bytes a second that the streams make at the rates in `Telemetry.streams`."""
SENSORS = 0x0320_FC2F
"""SYS_STATUS: inertial sensors, compass, barometer, GPS, controllers, motors, AHRS and battery."""
PREARM_PASSED = 1 << 28
EPOCH_US = 1_750_000_000_000_000


@dataclass
class Stream:
    interval: float
    send: Callable[[float], None]
    """Takes the seconds since boot."""
    due: float = 0.0


class Telemetry:
    def __init__(self, talker: Talker, flight: Flight, rng: random.Random, fix: Callable[[], int]) -> None:
        self._fix = fix
        self._say, self._flight, self._rng = talker.say, flight, rng

    def streams(self, rate: float) -> dict[int, Stream]:
        """By message id, with their rates scaled to make about `rate` bytes a second."""
        hertz = {
            "ATTITUDE": (10, self._attitude),
            "GLOBAL_POSITION_INT": (5, self._position),
            "VFR_HUD": (5, self._hud),
            "RAW_IMU": (4, self._imu),
            "LOCAL_POSITION_NED": (2, self._local_position),
            "GPS_RAW_INT": (2, self._gps),
            "SYS_STATUS": (2, self._status),
            "SCALED_PRESSURE": (2, self._pressure),
            "SERVO_OUTPUT_RAW": (2, self._motors),
            "RC_CHANNELS": (2, self._sticks),
            "VIBRATION": (2, self._vibration),
            "BATTERY_STATUS": (1, self._battery),
            "SYSTEM_TIME": (1, self._time),
            "EXTENDED_SYS_STATE": (1, self._landed_state),
        }
        return {
            getattr(mavlink, f"MAVLINK_MSG_ID_{name}"): Stream(NOMINAL_RATE / rate / each, send)
            for name, (each, send) in hertz.items()
            if rate
        }

    def _about(self, value: float, spread: float) -> float:
        return self._rng.gauss(value, spread)

    def _near(self, value: float, spread: float) -> int:
        return round(self._rng.gauss(value, spread))

    @property
    def _heading(self) -> float:
        return math.degrees(self._flight.yaw) % 360

    @property
    def _millivolts(self) -> int:
        return self._near(14_000 + 2_800 * self._flight.charge - 25 * self._flight.current, 8)

    @property
    def _centiamps(self) -> int:
        return self._near(self._flight.current * 100, 5)

    def _attitude(self, boot: float) -> None:
        flight = self._flight
        angles = (self._about(angle, 2e-4) for angle in (flight.roll, flight.pitch, flight.yaw))
        self._say.attitude_send(_ms(boot), *angles, *(self._about(rate, 2e-3) for rate in flight.rates))

    def _position(self, boot: float) -> None:
        flight = self._flight
        height = self._near(flight.height * 1000, 10)
        speeds = (self._near(speed * 100, 1) for speed in (flight.velocity.real, flight.velocity.imag, -flight.climb))
        where = to_degrees(*flight.here[:2])
        self._say.global_position_int_send(
            _ms(boot), *where, height + int(HOME[2] * 1000), height, *speeds, int(self._heading * 100)
        )

    def _local_position(self, boot: float) -> None:
        flight = self._flight
        state = (*flight.here[:2], -flight.height, flight.velocity.real, flight.velocity.imag, -flight.climb)
        self._say.local_position_ned_send(_ms(boot), *(self._about(value, 0.01) for value in state))

    def _hud(self, boot: float) -> None:
        flight = self._flight
        speed = abs(self._about(abs(flight.velocity), 0.01))
        altitude, climb = round(HOME[2] + flight.height, 2), self._about(flight.climb, 0.01)
        self._say.vfr_hud_send(speed, speed, int(self._heading), round(flight.throttle * 100), altitude, climb)

    def _imu(self, boot: float) -> None:
        flight, shake = self._flight, 2 + 60 * self._flight.throttle
        forces = (self._near(force, shake) for force in (0, 0, -1000))
        turns = (self._near(rate * 1000, shake / 3) for rate in flight.rates)
        field = (self._near(axis, 2) for axis in (190 * math.cos(flight.yaw), -190 * math.sin(flight.yaw), 450))
        self._say.raw_imu_send(int(boot * 1e6), *forces, *turns, *field, 0, self._near(4500, 4))

    def _gps(self, boot: float) -> None:
        flight = self._flight
        where = to_degrees(self._about(flight.position.real, 0.3), self._about(flight.position.imag, 0.3))
        altitude = self._near((HOME[2] + flight.height) * 100, 30) * 10
        course = int(math.degrees(math.atan2(flight.velocity.imag, flight.velocity.real)) * 100) % 36000
        speed, satellites = round(abs(flight.velocity) * 100), 15 + int(boot / 40) % 3
        accuracy = (self._near(value, value / 40) for value in (700, 1100, 250))
        self._say.gps_raw_int_send(
            int(boot * 1e3) * 1000,
            self._fix(),
            *where,
            altitude,
            78,
            121,
            speed,
            course,
            satellites,
            altitude + 48_000,
            *accuracy,
        )

    def _status(self, boot: float) -> None:
        sensors, load, left = SENSORS | PREARM_PASSED, self._near(380, 12), round(self._flight.charge * 100)
        self._say.sys_status_send(
            sensors, sensors, sensors, load, self._millivolts, self._centiamps, left, 0, 0, 0, 0, 0, 0
        )

    def _pressure(self, boot: float) -> None:
        pressure = self._about(1013.25 - 0.12 * (HOME[2] + self._flight.height), 0.02)
        self._say.scaled_pressure_send(_ms(boot), pressure, 0, self._near(3100, 3))

    def _motors(self, boot: float) -> None:
        throttle = self._flight.throttle
        pulses = (self._near(1000 + 1000 * throttle, 40 * throttle) for _ in range(4))
        self._say.servo_output_raw_send(int(boot * 1e6) % 2**32, 0, *pulses, 0, 0, 0, 0)

    def _sticks(self, boot: float) -> None:
        sticks = (self._near(1500, 0.6) for _ in range(4))
        self._say.rc_channels_send(_ms(boot), 8, *sticks, 1000, 1000, 2000, 1000, *[0] * 10, self._near(210, 3))

    def _vibration(self, boot: float) -> None:
        levels = (self._about(level, level / 10) * (0.01 + self._flight.throttle) for level in (18, 20, 35))
        self._say.vibration_send(int(boot * 1e6), *levels, 0, 0, 0)

    def _battery(self, boot: float) -> None:
        flight, cells = self._flight, [self._millivolts, *[0xFFFF] * 9]
        used = int(flight.used_mah)
        self._say.battery_status_send(0, 0, 1, 0x7FFF, cells, self._centiamps, used, -1, round(flight.charge * 100))

    def _time(self, boot: float) -> None:
        self._say.system_time_send(EPOCH_US + int(boot * 1e6), _ms(boot))

    def _landed_state(self, boot: float) -> None:
        landed = self._flight.landed
        state = mavlink.MAV_LANDED_STATE_ON_GROUND if landed else mavlink.MAV_LANDED_STATE_IN_AIR
        self._say.extended_sys_state_send(0, state)


def _ms(seconds: float) -> int:
    return int(seconds * 1000) % 2**32
