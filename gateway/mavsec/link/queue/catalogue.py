"""What each MAVLink message means to the link. The ids that expire are part of the wire protocol.

A span is (start, end) in the payload. A message that is not listed is never replaced or merged, keeps its order among
those of its id, and expires.
"""

import math

Spans = tuple[tuple[int, int], ...]

HEARTBEAT = 0
PARAM_REQUEST_READ, PARAM_VALUE, PARAM_SET = 20, 22, 23
PARAM_NAMES = {PARAM_REQUEST_READ: ((4, 20),), PARAM_VALUE: ((8, 24),), PARAM_SET: ((6, 22),)}
LOG_DATA, LOG_REQUEST_END = 120, 122
GPS_RTCM_DATA = 233
FTP = 110
FTP_OPCODE = 6  # its place in the payload; requests are below FTP_REPLY
FTP_REPLY = 128

COMMANDS = {
    5,  # CHANGE_OPERATOR_CONTROL
    11,  # SET_MODE
    41,  # MISSION_SET_CURRENT
    48,  # SET_GPS_GLOBAL_ORIGIN
    54,  # SAFETY_SET_ALLOWED_AREA
    66,  # REQUEST_DATA_STREAM
    75,  # COMMAND_INT
    76,  # COMMAND_LONG
    121,  # LOG_ERASE
    151,  # SET_MAG_OFFSETS
    154,  # DIGICAM_CONFIGURE
    155,  # DIGICAM_CONTROL
    156,  # MOUNT_CONFIGURE
    186,  # LED_CONTROL
    218,  # GOPRO_SET_REQUEST
    223,  # COMMAND_INT_STAMPED
    224,  # COMMAND_LONG_STAMPED
    243,  # SET_HOME_POSITION
    256,  # SETUP_SIGNING
    258,  # PLAY_TUNE
    299,  # WIFI_CONFIG_AP
    10007,  # UAVIONIX_ADSB_OUT_CONTROL
    11002,  # DEVICE_OP_WRITE
    11004,  # SECURE_COMMAND
    50004,  # CUBEPILOT_FIRMWARE_UPDATE_START
}

# Commands too, but wire version 1 gives them no time stamp.
ORDERS = {
    80,  # COMMAND_CANCEL
    336,  # CELLULAR_CONFIG
    354,  # SET_VELOCITY_LIMITS
    400,  # PLAY_TUNE_V2
    421,  # RC_CHANNELS_OVERRIDE_V2
    11033,  # OSD_PARAM_CONFIG
}

# Sent to a vehicle, these move it, so they expire as soon as stick input does.
STEERING = {
    101,  # GLOBAL_VISION_POSITION_ESTIMATE
    102,  # VISION_POSITION_ESTIMATE
    103,  # VISION_SPEED_ESTIMATE
    104,  # VICON_POSITION_ESTIMATE
    113,  # HIL_GPS
    132,  # DISTANCE_SENSOR
    138,  # ATT_POS_MOCAP
    144,  # FOLLOW_TARGET
    149,  # LANDING_TARGET
    232,  # GPS_INPUT
    296,  # GLOBAL_POSITION_SENSOR
    330,  # OBSTACLE_DISTANCE
    331,  # ODOMETRY
    421,  # RC_CHANNELS_OVERRIDE_V2
    11011,  # VISION_POSITION_DELTA
    11037,  # OBSTACLE_DISTANCE_3D
}

# Each stands alone, and is harmless late or out of order.
EVENTS = {
    4,  # PING
    46,  # MISSION_ITEM_REACHED
    134,  # TERRAIN_DATA
    135,  # TERRAIN_CHECK
    180,  # CAMERA_FEEDBACK
    185,  # REMOTE_LOG_BLOCK_STATUS
    253,  # STATUSTEXT
    263,  # CAMERA_IMAGE_CAPTURED
    268,  # LOGGING_ACK
    410,  # EVENT
}

CORRECTIONS = {
    123,  # GPS_INJECT_DATA
    233,  # GPS_RTCM_DATA
}

# These may hold a key or a password, so a datagram carries them as they are, and codes nothing against them.
SECRETS = {
    5,  # CHANGE_OPERATOR_CONTROL
    7,  # AUTH_KEY
    22,  # PARAM_VALUE
    23,  # PARAM_SET
    256,  # SETUP_SIGNING
    299,  # WIFI_CONFIG_AP
    322,  # PARAM_EXT_VALUE
    323,  # PARAM_EXT_SET
    324,  # PARAM_EXT_ACK
    336,  # CELLULAR_CONFIG
    11004,  # SECURE_COMMAND
    11005,  # SECURE_COMMAND_REPLY
    52000,  # AIRLINK_AUTH
}

ANSWERS = {
    6,  # CHANGE_OPERATOR_CONTROL_ACK
    77,  # COMMAND_ACK
}

# Stick input and setpoints. A newer one replaces a waiting one only if these spans agree, so no button press is lost.
CONTROLS: dict[int, Spans] = {
    69: ((8, 14),),  # MANUAL_CONTROL: target, buttons, buttons2, enabled_extensions
    70: ((16, 18),),  # RC_CHANNELS_OVERRIDE: target_system, target_component
    81: ((20, 22),),  # MANUAL_SETPOINT: mode_switch, manual_override_switch
    82: ((36, 39),),  # SET_ATTITUDE_TARGET: target_system, target_component, type_mask
    84: ((48, 53),),  # SET_POSITION_TARGET_LOCAL_NED: target_system, target_component, type_mask, coordinate_frame
    86: ((48, 53),),  # SET_POSITION_TARGET_GLOBAL_INT: target_system, target_component, type_mask, coordinate_frame
    139: ((40, 43),),  # SET_ACTUATOR_CONTROL_TARGET: target_system, target_component, group_mlx
    157: ((12, 15),),  # MOUNT_CONTROL: target_system, target_component, save_position
    201: ((12, 14),),  # GIMBAL_CONTROL: target_system, target_component
    282: ((0, 4), (32, 35)),  # GIMBAL_MANAGER_SET_ATTITUDE: target_system, target_component, flags, gimbal_device_id
    284: ((28, 32),),  # GIMBAL_DEVICE_SET_ATTITUDE: target_system, target_component, flags
    287: ((0, 4), (20, 23)),  # GIMBAL_MANAGER_SET_PITCHYAW: target_system, target_component, flags, gimbal_device_id
    288: (
        (0, 4),
        (20, 23),
    ),  # GIMBAL_MANAGER_SET_MANUAL_CONTROL: flags, target_system, target_component, gimbal_device_id
    420: ((4, 9),),  # RADIO_RC_CHANNELS: target_system, target_component, flags, count
}

# Runs of fields that a sender may leave unset: where, their form, and the values that mean so. A frame replaces
# another only if both set the same ones.
_NAN = (math.nan,)
OPTIONAL: dict[int, tuple[tuple[int, str, tuple[float, ...]], ...]] = {
    69: ((0, "<4h", (32767,)),),  # MANUAL_CONTROL
    70: ((0, "<8H", (65535,)), (18, "<10H", (0, 65535))),  # RC_CHANNELS_OVERRIDE
    82: ((4, "<8f", _NAN),),  # SET_ATTITUDE_TARGET
    84: ((4, "<11f", _NAN),),  # SET_POSITION_TARGET_LOCAL_NED
    86: ((12, "<9f", _NAN),),  # SET_POSITION_TARGET_GLOBAL_INT
    139: ((8, "<8f", _NAN),),  # SET_ACTUATOR_CONTROL_TARGET
    282: ((4, "<7f", _NAN),),  # GIMBAL_MANAGER_SET_ATTITUDE
    284: ((0, "<7f", _NAN),),  # GIMBAL_DEVICE_SET_ATTITUDE
    287: ((4, "<4f", _NAN),),  # GIMBAL_MANAGER_SET_PITCHYAW
    288: ((4, "<4f", _NAN),),  # GIMBAL_MANAGER_SET_MANUAL_CONTROL
}

WRITES = {
    23,  # PARAM_SET
    38,  # MISSION_WRITE_PARTIAL_LIST
    39,  # MISSION_ITEM
    44,  # MISSION_COUNT
    45,  # MISSION_CLEAR_ALL
    50,  # PARAM_MAP_RC
    73,  # MISSION_ITEM_INT
    160,  # FENCE_POINT
    175,  # RALLY_POINT
    323,  # PARAM_EXT_SET
}

# The other steps of a transfer, which wait for an answer and are sent again when it is late.
DIALOGUE = {
    20,  # PARAM_REQUEST_READ
    21,  # PARAM_REQUEST_LIST
    37,  # MISSION_REQUEST_PARTIAL_LIST
    40,  # MISSION_REQUEST
    43,  # MISSION_REQUEST_LIST
    47,  # MISSION_ACK
    51,  # MISSION_REQUEST_INT
    117,  # LOG_REQUEST_LIST
    119,  # LOG_REQUEST_DATA
    122,  # LOG_REQUEST_END
    161,  # FENCE_FETCH_POINT
    176,  # RALLY_FETCH_POINT
    183,  # AUTOPILOT_VERSION_REQUEST
    320,  # PARAM_EXT_REQUEST_READ
    321,  # PARAM_EXT_REQUEST_LIST
    324,  # PARAM_EXT_ACK
    345,  # PARAM_ERROR
}

BULK = {
    22,  # PARAM_VALUE
    118,  # LOG_ENTRY
    120,  # LOG_DATA
    130,  # DATA_TRANSMISSION_HANDSHAKE
    131,  # ENCAPSULATED_DATA
    184,  # REMOTE_LOG_DATA_BLOCK
    266,  # LOGGING_DATA
    267,  # LOGGING_DATA_ACKED
    322,  # PARAM_EXT_VALUE
}

VITAL = {
    30,  # ATTITUDE
    33,  # GLOBAL_POSITION_INT
}

# Messages that give a whole state, so that a newer one makes an older one needless. The spans name the instance.
STATES: dict[int, Spans] = {
    1: (),  # SYS_STATUS
    2: (),  # SYSTEM_TIME
    8: (),  # LINK_NODE_STATUS
    24: (),  # GPS_RAW_INT
    25: (),  # GPS_STATUS
    26: (),  # SCALED_IMU
    27: ((26, 27),),  # RAW_IMU: id
    28: (),  # RAW_PRESSURE
    29: (),  # SCALED_PRESSURE
    30: (),  # ATTITUDE
    31: (),  # ATTITUDE_QUATERNION
    32: (),  # LOCAL_POSITION_NED
    33: (),  # GLOBAL_POSITION_INT
    34: ((20, 21),),  # RC_CHANNELS_SCALED: port
    35: ((20, 21),),  # RC_CHANNELS_RAW: port
    36: ((20, 21),),  # SERVO_OUTPUT_RAW: port
    42: (),  # MISSION_CURRENT
    49: (),  # GPS_GLOBAL_ORIGIN
    55: (),  # SAFETY_ALLOWED_AREA
    61: (),  # ATTITUDE_QUATERNION_COV
    62: (),  # NAV_CONTROLLER_OUTPUT
    63: (),  # GLOBAL_POSITION_INT_COV
    64: (),  # LOCAL_POSITION_NED_COV
    65: (),  # RC_CHANNELS
    74: (),  # VFR_HUD
    83: (),  # ATTITUDE_TARGET
    85: (),  # POSITION_TARGET_LOCAL_NED
    87: (),  # POSITION_TARGET_GLOBAL_INT
    89: (),  # LOCAL_POSITION_NED_SYSTEM_GLOBAL_OFFSET
    100: ((24, 25),),  # OPTICAL_FLOW: sensor_id
    101: (),  # GLOBAL_VISION_POSITION_ESTIMATE
    102: (),  # VISION_POSITION_ESTIMATE
    103: (),  # VISION_SPEED_ESTIMATE
    104: (),  # VICON_POSITION_ESTIMATE
    105: ((62, 63),),  # HIGHRES_IMU: id
    106: ((42, 43),),  # OPTICAL_FLOW_RAD: sensor_id
    108: (),  # SIM_STATE
    116: (),  # SCALED_IMU2
    124: (),  # GPS2_RAW
    125: (),  # POWER_STATUS
    129: (),  # SCALED_IMU3
    132: ((11, 12),),  # DISTANCE_SENSOR: id
    136: (),  # TERRAIN_REPORT
    137: (),  # SCALED_PRESSURE2
    138: (),  # ATT_POS_MOCAP
    140: ((40, 41),),  # ACTUATOR_CONTROL_TARGET: group_mlx
    141: (),  # ALTITUDE
    143: (),  # SCALED_PRESSURE3
    144: ((92, 93),),  # FOLLOW_TARGET: est_capabilities
    146: (),  # CONTROL_SYSTEM_STATE
    147: ((32, 33),),  # BATTERY_STATUS: id
    149: ((28, 29),),  # LANDING_TARGET: target_num
    150: (),  # SENSOR_OFFSETS
    152: (),  # MEMINFO
    153: (),  # AP_ADC
    158: (),  # MOUNT_STATUS
    162: (),  # FENCE_STATUS
    163: (),  # AHRS
    164: (),  # SIMSTATE
    165: (),  # HWSTATUS
    166: (),  # RADIO
    167: (),  # LIMITS_STATUS
    168: (),  # WIND
    173: (),  # RANGEFINDER
    174: (),  # AIRSPEED_AUTOCAL
    178: (),  # AHRS2
    181: (),  # BATTERY2
    182: (),  # AHRS3
    191: ((12, 13),),  # MAG_CAL_PROGRESS: compass_id
    193: (),  # EKF_STATUS_REPORT
    194: ((24, 25),),  # PID_TUNING: axis
    195: (),  # DEEPSTALL
    225: (),  # EFI_STATUS
    226: (),  # RPM
    230: (),  # ESTIMATOR_STATUS
    231: (),  # WIND_COV
    232: ((56, 58), (60, 61)),  # GPS_INPUT: ignore_flags, gps_id
    234: (),  # HIGH_LATENCY
    235: (),  # HIGH_LATENCY2
    241: (),  # VIBRATION
    242: (),  # HOME_POSITION
    245: (),  # EXTENDED_SYS_STATE
    246: ((0, 4),),  # ADSB_VEHICLE: ICAO_address
    250: ((20, 30),),  # DEBUG_VECT: name
    251: ((8, 18),),  # NAMED_VALUE_FLOAT: name
    252: ((8, 18),),  # NAMED_VALUE_INT: name
    254: ((8, 9),),  # DEBUG: ind
    264: (),  # FLIGHT_INFORMATION
    265: (),  # MOUNT_ORIENTATION
    271: ((52, 53),),  # CAMERA_FOV_STATUS: camera_device_id
    281: ((8, 9),),  # GIMBAL_MANAGER_STATUS: gimbal_device_id
    285: ((48, 49),),  # GIMBAL_DEVICE_ATTITUDE_STATUS: gimbal_device_id
    286: ((50, 52),),  # AUTOPILOT_STATE_FOR_GIMBAL_DEVICE: target_system, target_component
    290: ((42, 43),),  # ESC_INFO: index
    291: ((56, 57),),  # ESC_STATUS: index
    295: ((10, 11),),  # AIRSPEED: id
    301: ((0, 4),),  # AIS_VESSEL: MMSI
    330: ((156, 157), (162, 167)),  # OBSTACLE_DISTANCE: sensor_type, angle_offset, frame
    331: ((228, 230),),  # ODOMETRY: frame_id, child_frame_id
    334: ((10, 11),),  # CELLULAR_STATUS: id
    339: ((4, 5),),  # RAW_RPM: index
    340: (),  # UTM_GLOBAL_POSITION
    350: ((8, 10),),  # DEBUG_FLOAT_ARRAY: array_id
    360: (),  # ORBIT_EXECUTION_STATUS
    361: (),  # FIGURE_EIGHT_EXECUTION_STATUS
    370: ((18, 19),),  # SMART_BATTERY_INFO: id
    371: ((24, 25),),  # FUEL_STATUS: id
    372: ((44, 45),),  # BATTERY_INFO: id
    373: (),  # GENERATOR_STATUS
    375: (),  # ACTUATOR_OUTPUT_STATUS
    376: (),  # RELAY_STATUS
    380: (),  # TIME_ESTIMATE_TO_TARGET
    411: ((2, 3),),  # CURRENT_EVENT_SEQUENCE: flags
    436: (),  # CURRENT_MODE
    437: (),  # AVAILABLE_MODES_MONITOR
    440: (),  # ILLUMINATOR_STATUS
    441: ((8, 9),),  # GNSS_INTEGRITY: id
    9000: (),  # WHEEL_DISTANCE
    9005: (),  # WINCH_STATUS
    11010: ((48, 49),),  # ADAP_TUNING: axis
    11020: (),  # AOA_SSA
    11030: (),  # ESC_TELEMETRY_1_TO_4
    11031: (),  # ESC_TELEMETRY_5_TO_8
    11032: (),  # ESC_TELEMETRY_9_TO_12
    11038: ((36, 37),),  # WATER_DEPTH: id
    11039: ((8, 9),),  # MCU_STATUS: id
    11040: (),  # ESC_TELEMETRY_13_TO_16
    11041: (),  # ESC_TELEMETRY_17_TO_20
    11042: (),  # ESC_TELEMETRY_21_TO_24
    11043: (),  # ESC_TELEMETRY_25_TO_28
    11044: (),  # ESC_TELEMETRY_29_TO_32
    12901: (),  # OPEN_DRONE_ID_LOCATION
    12904: (),  # OPEN_DRONE_ID_SYSTEM
    12918: (),  # OPEN_DRONE_ID_ARM_STATUS
    12920: ((4, 5),),  # HYGROMETER_SENSOR: id
}
