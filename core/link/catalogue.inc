/* By id. A message that is not listed is never replaced or merged, keeps its order among those of its id, and expires.
 * A test holds the names in these comments against the message definitions. */
{0, HEARTBEAT, 0, {{0}}}, /* HEARTBEAT */
{1, STATE, 0, {{0}}}, /* SYS_STATUS */
{2, STATE, 0, {{0}}}, /* SYSTEM_TIME */
{4, EVENT, 0, {{0}}}, /* PING */
{5, COMMAND, 0, {{0}}}, /* CHANGE_OPERATOR_CONTROL */
{6, ANSWER, 0, {{0}}}, /* CHANGE_OPERATOR_CONTROL_ACK */
{8, STATE, 0, {{0}}}, /* LINK_NODE_STATUS */
{11, COMMAND, 0, {{0}}}, /* SET_MODE */
{20, REQUEST, 0, {{0}}}, /* PARAM_REQUEST_READ */
{21, REQUEST, 0, {{0}}}, /* PARAM_REQUEST_LIST */
{22, BULK, 0, {{0}}}, /* PARAM_VALUE */
{23, REQUEST, 0, {{0}}}, /* PARAM_SET */
{24, STATE, 0, {{0}}}, /* GPS_RAW_INT */
{25, STATE, 0, {{0}}}, /* GPS_STATUS */
{26, STATE, 0, {{0}}}, /* SCALED_IMU */
{27, STATE, 0, {{26, 1}}}, /* RAW_IMU: id */
{28, STATE, 0, {{0}}}, /* RAW_PRESSURE */
{29, STATE, 0, {{0}}}, /* SCALED_PRESSURE */
{30, STATE, 0, {{0}}}, /* ATTITUDE */
{31, STATE, 0, {{0}}}, /* ATTITUDE_QUATERNION */
{32, STATE, 0, {{0}}}, /* LOCAL_POSITION_NED */
{33, STATE, 0, {{0}}}, /* GLOBAL_POSITION_INT */
{34, STATE, 0, {{20, 1}}}, /* RC_CHANNELS_SCALED: port */
{35, STATE, 0, {{20, 1}}}, /* RC_CHANNELS_RAW: port */
{36, STATE, 0, {{20, 1}}}, /* SERVO_OUTPUT_RAW: port */
{37, REQUEST, 0, {{0}}}, /* MISSION_REQUEST_PARTIAL_LIST */
{38, REQUEST, 0, {{0}}}, /* MISSION_WRITE_PARTIAL_LIST */
{39, REQUEST, 0, {{0}}}, /* MISSION_ITEM */
{40, REQUEST, 0, {{0}}}, /* MISSION_REQUEST */
{41, COMMAND, 0, {{0}}}, /* MISSION_SET_CURRENT */
{42, STATE, 0, {{0}}}, /* MISSION_CURRENT */
{43, REQUEST, 0, {{0}}}, /* MISSION_REQUEST_LIST */
{44, REQUEST, 0, {{0}}}, /* MISSION_COUNT */
{45, REQUEST, 0, {{0}}}, /* MISSION_CLEAR_ALL */
{46, EVENT, 0, {{0}}}, /* MISSION_ITEM_REACHED */
{47, ANSWER, 0, {{0}}}, /* MISSION_ACK */
{48, COMMAND, 0, {{0}}}, /* SET_GPS_GLOBAL_ORIGIN */
{49, STATE, 0, {{0}}}, /* GPS_GLOBAL_ORIGIN */
{50, REQUEST, 0, {{0}}}, /* PARAM_MAP_RC */
{51, REQUEST, 0, {{0}}}, /* MISSION_REQUEST_INT */
{54, COMMAND, 0, {{0}}}, /* SAFETY_SET_ALLOWED_AREA */
{55, STATE, 0, {{0}}}, /* SAFETY_ALLOWED_AREA */
{61, STATE, 0, {{0}}}, /* ATTITUDE_QUATERNION_COV */
{62, STATE, 0, {{0}}}, /* NAV_CONTROLLER_OUTPUT */
{63, STATE, 0, {{0}}}, /* GLOBAL_POSITION_INT_COV */
{64, STATE, 0, {{0}}}, /* LOCAL_POSITION_NED_COV */
{65, STATE, 0, {{0}}}, /* RC_CHANNELS */
{66, COMMAND, 0, {{0}}}, /* REQUEST_DATA_STREAM */
{69, CONTROL, 0, {{8, 6}}}, /* MANUAL_CONTROL: buttons, target, buttons2, enabled_extensions */
{70, CONTROL, 0, {{16, 2}}}, /* RC_CHANNELS_OVERRIDE: target_system, target_component */
{73, REQUEST, 0, {{0}}}, /* MISSION_ITEM_INT */
{74, STATE, 0, {{0}}}, /* VFR_HUD */
{75, COMMAND, 0, {{0}}}, /* COMMAND_INT */
{76, COMMAND, 0, {{0}}}, /* COMMAND_LONG */
{77, ANSWER, 0, {{0}}}, /* COMMAND_ACK */
{80, COMMAND, 0, {{0}}}, /* COMMAND_CANCEL */
{81, CONTROL, 0, {{20, 2}}}, /* MANUAL_SETPOINT: mode_switch, manual_override_switch */
{82, CONTROL, 0, {{36, 3}}}, /* SET_ATTITUDE_TARGET: target_system, target_component, type_mask */
{83, STATE, 0, {{0}}}, /* ATTITUDE_TARGET */
{84, CONTROL, 0, {{48, 5}}}, /* SET_POSITION_TARGET_LOCAL_NED: type_mask, target_system, target_component, coordinate_frame */
{85, STATE, 0, {{0}}}, /* POSITION_TARGET_LOCAL_NED */
{86, CONTROL, 0, {{48, 5}}}, /* SET_POSITION_TARGET_GLOBAL_INT: type_mask, target_system, target_component, coordinate_frame */
{87, STATE, 0, {{0}}}, /* POSITION_TARGET_GLOBAL_INT */
{89, STATE, 0, {{0}}}, /* LOCAL_POSITION_NED_SYSTEM_GLOBAL_OFFSET */
{100, STATE, STEERS | ADDS, {{24, 1}}}, /* OPTICAL_FLOW: sensor_id */
{101, STATE, STEERS, {{0}}}, /* GLOBAL_VISION_POSITION_ESTIMATE */
{102, STATE, STEERS, {{0}}}, /* VISION_POSITION_ESTIMATE */
{103, STATE, STEERS, {{0}}}, /* VISION_SPEED_ESTIMATE */
{104, STATE, STEERS, {{0}}}, /* VICON_POSITION_ESTIMATE */
{105, STATE, 0, {{62, 1}}}, /* HIGHRES_IMU: id */
{106, STATE, STEERS | ADDS, {{42, 1}}}, /* OPTICAL_FLOW_RAD: sensor_id */
{108, STATE, 0, {{0}}}, /* SIM_STATE */
{110, REQUEST, 0, {{0}}}, /* FILE_TRANSFER_PROTOCOL */
{113, OTHER, STEERS, {{0}}}, /* HIL_GPS */
{116, STATE, 0, {{0}}}, /* SCALED_IMU2 */
{117, REQUEST, 0, {{0}}}, /* LOG_REQUEST_LIST */
{118, BULK, 0, {{0}}}, /* LOG_ENTRY */
{119, REQUEST, 0, {{0}}}, /* LOG_REQUEST_DATA */
{120, BULK, 0, {{0}}}, /* LOG_DATA */
{121, COMMAND, 0, {{0}}}, /* LOG_ERASE */
{122, REQUEST, 0, {{0}}}, /* LOG_REQUEST_END */
{123, CORRECTION, 0, {{0}}}, /* GPS_INJECT_DATA */
{124, STATE, 0, {{0}}}, /* GPS2_RAW */
{125, STATE, 0, {{0}}}, /* POWER_STATUS */
{129, STATE, 0, {{0}}}, /* SCALED_IMU3 */
{130, BULK, 0, {{0}}}, /* DATA_TRANSMISSION_HANDSHAKE */
{131, BULK, 0, {{0}}}, /* ENCAPSULATED_DATA */
{132, STATE, STEERS, {{11, 2}}}, /* DISTANCE_SENSOR: id, orientation */
{134, EVENT, 0, {{0}}}, /* TERRAIN_DATA */
{135, EVENT, 0, {{0}}}, /* TERRAIN_CHECK */
{136, STATE, 0, {{0}}}, /* TERRAIN_REPORT */
{137, STATE, 0, {{0}}}, /* SCALED_PRESSURE2 */
{138, STATE, STEERS, {{0}}}, /* ATT_POS_MOCAP */
{139, CONTROL, 0, {{40, 3}}}, /* SET_ACTUATOR_CONTROL_TARGET: group_mlx, target_system, target_component */
{140, STATE, 0, {{40, 1}}}, /* ACTUATOR_CONTROL_TARGET: group_mlx */
{141, STATE, 0, {{0}}}, /* ALTITUDE */
{143, STATE, 0, {{0}}}, /* SCALED_PRESSURE3 */
{144, STATE, STEERS, {{92, 1}}}, /* FOLLOW_TARGET: est_capabilities */
{146, STATE, 0, {{0}}}, /* CONTROL_SYSTEM_STATE */
{147, STATE, 0, {{32, 1}}}, /* BATTERY_STATUS: id */
{149, STATE, STEERS, {{28, 1}}}, /* LANDING_TARGET: target_num */
{150, STATE, 0, {{0}}}, /* SENSOR_OFFSETS */
{151, COMMAND, 0, {{0}}}, /* SET_MAG_OFFSETS */
{152, STATE, 0, {{0}}}, /* MEMINFO */
{153, STATE, 0, {{0}}}, /* AP_ADC */
{154, COMMAND, 0, {{0}}}, /* DIGICAM_CONFIGURE */
{155, COMMAND, 0, {{0}}}, /* DIGICAM_CONTROL */
{156, COMMAND, 0, {{0}}}, /* MOUNT_CONFIGURE */
{157, CONTROL, 0, {{12, 3}}}, /* MOUNT_CONTROL: target_system, target_component, save_position */
{158, STATE, 0, {{12, 2}}}, /* MOUNT_STATUS: target_system, target_component */
{160, REQUEST, 0, {{0}}}, /* FENCE_POINT */
{161, REQUEST, 0, {{0}}}, /* FENCE_FETCH_POINT */
{162, STATE, 0, {{0}}}, /* FENCE_STATUS */
{163, STATE, 0, {{0}}}, /* AHRS */
{164, STATE, 0, {{0}}}, /* SIMSTATE */
{165, STATE, 0, {{0}}}, /* HWSTATUS */
{166, STATE, 0, {{0}}}, /* RADIO */
{167, STATE, 0, {{0}}}, /* LIMITS_STATUS */
{168, STATE, 0, {{0}}}, /* WIND */
{173, STATE, 0, {{0}}}, /* RANGEFINDER */
{174, STATE, 0, {{0}}}, /* AIRSPEED_AUTOCAL */
{175, REQUEST, 0, {{0}}}, /* RALLY_POINT */
{176, REQUEST, 0, {{0}}}, /* RALLY_FETCH_POINT */
{178, STATE, 0, {{0}}}, /* AHRS2 */
{180, EVENT, 0, {{0}}}, /* CAMERA_FEEDBACK */
{181, STATE, 0, {{0}}}, /* BATTERY2 */
{182, STATE, 0, {{0}}}, /* AHRS3 */
{183, REQUEST, 0, {{0}}}, /* AUTOPILOT_VERSION_REQUEST */
{184, BULK, 0, {{0}}}, /* REMOTE_LOG_DATA_BLOCK */
{185, EVENT, 0, {{0}}}, /* REMOTE_LOG_BLOCK_STATUS */
{186, COMMAND, 0, {{0}}}, /* LED_CONTROL */
{191, STATE, 0, {{12, 1}}}, /* MAG_CAL_PROGRESS: compass_id */
{193, STATE, 0, {{0}}}, /* EKF_STATUS_REPORT */
{194, STATE, 0, {{24, 1}}}, /* PID_TUNING: axis */
{195, STATE, 0, {{0}}}, /* DEEPSTALL */
{201, CONTROL, 0, {{12, 2}}}, /* GIMBAL_CONTROL: target_system, target_component */
{218, COMMAND, 0, {{0}}}, /* GOPRO_SET_REQUEST */
{223, COMMAND, 0, {{0}}}, /* COMMAND_INT_STAMPED */
{224, COMMAND, 0, {{0}}}, /* COMMAND_LONG_STAMPED */
{225, STATE, 0, {{0, 4}}}, /* EFI_STATUS: ecu_index */
{226, STATE, 0, {{0}}}, /* RPM */
{230, STATE, 0, {{0}}}, /* ESTIMATOR_STATUS */
{231, STATE, 0, {{0}}}, /* WIND_COV */
{232, STATE, STEERS, {{56, 2}, {60, 1}}}, /* GPS_INPUT: ignore_flags, gps_id */
{233, CORRECTION, 0, {{0}}}, /* GPS_RTCM_DATA */
{234, STATE, 0, {{0}}}, /* HIGH_LATENCY */
{235, STATE, 0, {{0}}}, /* HIGH_LATENCY2 */
{241, STATE, 0, {{0}}}, /* VIBRATION */
{242, STATE, 0, {{0}}}, /* HOME_POSITION */
{243, COMMAND, 0, {{0}}}, /* SET_HOME_POSITION */
{245, STATE, 0, {{0}}}, /* EXTENDED_SYS_STATE */
{246, STATE, 0, {{0, 4}}}, /* ADSB_VEHICLE: ICAO_address */
{250, STATE, 0, {{20, 10}}}, /* DEBUG_VECT: name */
{251, STATE, 0, {{8, 10}}}, /* NAMED_VALUE_FLOAT: name */
{252, STATE, 0, {{8, 10}}}, /* NAMED_VALUE_INT: name */
{253, EVENT, 0, {{0}}}, /* STATUSTEXT */
{254, STATE, 0, {{8, 1}}}, /* DEBUG: ind */
{256, COMMAND, 0, {{0}}}, /* SETUP_SIGNING */
{258, COMMAND, 0, {{0}}}, /* PLAY_TUNE */
{263, EVENT, 0, {{0}}}, /* CAMERA_IMAGE_CAPTURED */
{264, STATE, 0, {{0}}}, /* FLIGHT_INFORMATION */
{265, STATE, 0, {{0}}}, /* MOUNT_ORIENTATION */
{266, BULK, 0, {{0}}}, /* LOGGING_DATA */
{267, BULK, 0, {{0}}}, /* LOGGING_DATA_ACKED */
{268, EVENT, 0, {{0}}}, /* LOGGING_ACK */
{271, STATE, 0, {{52, 1}}}, /* CAMERA_FOV_STATUS: camera_device_id */
{281, STATE, 0, {{8, 1}}}, /* GIMBAL_MANAGER_STATUS: gimbal_device_id */
{282, CONTROL, 0, {{0, 4}, {32, 3}}}, /* GIMBAL_MANAGER_SET_ATTITUDE: flags, target_system, target_component, gimbal_device_id */
{284, CONTROL, 0, {{28, 4}}}, /* GIMBAL_DEVICE_SET_ATTITUDE: flags, target_system, target_component */
{285, STATE, 0, {{38, 2}, {48, 1}}}, /* GIMBAL_DEVICE_ATTITUDE_STATUS: target_system, target_component, gimbal_device_id */
{286, STATE, 0, {{50, 2}}}, /* AUTOPILOT_STATE_FOR_GIMBAL_DEVICE: target_system, target_component */
{287, CONTROL, 0, {{0, 4}, {20, 3}}}, /* GIMBAL_MANAGER_SET_PITCHYAW: flags, target_system, target_component, gimbal_device_id */
{288, CONTROL, 0, {{0, 4}, {20, 3}}}, /* GIMBAL_MANAGER_SET_MANUAL_CONTROL: flags, target_system, target_component, gimbal_device_id */
{290, STATE, 0, {{42, 1}}}, /* ESC_INFO: index */
{291, STATE, 0, {{56, 1}}}, /* ESC_STATUS: index */
{295, STATE, 0, {{10, 1}}}, /* AIRSPEED: id */
{296, OTHER, STEERS, {{0}}}, /* GLOBAL_POSITION_SENSOR */
{299, COMMAND, 0, {{0}}}, /* WIFI_CONFIG_AP */
{301, STATE, 0, {{0, 4}}}, /* AIS_VESSEL: MMSI */
{320, REQUEST, 0, {{0}}}, /* PARAM_EXT_REQUEST_READ */
{321, REQUEST, 0, {{0}}}, /* PARAM_EXT_REQUEST_LIST */
{322, BULK, 0, {{0}}}, /* PARAM_EXT_VALUE */
{323, REQUEST, 0, {{0}}}, /* PARAM_EXT_SET */
{324, ANSWER, 0, {{0}}}, /* PARAM_EXT_ACK */
{330, STATE, STEERS, {{156, 1}, {162, 5}}}, /* OBSTACLE_DISTANCE: sensor_type, angle_offset, frame */
{331, STATE, STEERS, {{228, 2}, {231, 1}}}, /* ODOMETRY: frame_id, child_frame_id, estimator_type */
{334, STATE, 0, {{10, 1}}}, /* CELLULAR_STATUS: id */
{336, COMMAND, 0, {{0}}}, /* CELLULAR_CONFIG */
{339, STATE, 0, {{4, 1}}}, /* RAW_RPM: index */
{340, STATE, 0, {{50, 18}}}, /* UTM_GLOBAL_POSITION: uas_id */
{345, ANSWER, 0, {{0}}}, /* PARAM_ERROR */
{350, STATE, 0, {{8, 2}}}, /* DEBUG_FLOAT_ARRAY: array_id */
{354, COMMAND, 0, {{0}}}, /* SET_VELOCITY_LIMITS */
{360, STATE, 0, {{0}}}, /* ORBIT_EXECUTION_STATUS */
{361, STATE, 0, {{0}}}, /* FIGURE_EIGHT_EXECUTION_STATUS */
{370, STATE, 0, {{18, 1}}}, /* SMART_BATTERY_INFO: id */
{371, STATE, 0, {{24, 1}}}, /* FUEL_STATUS: id */
{372, STATE, 0, {{44, 1}}}, /* BATTERY_INFO: id */
{373, STATE, 0, {{0}}}, /* GENERATOR_STATUS */
{375, STATE, 0, {{0}}}, /* ACTUATOR_OUTPUT_STATUS */
{376, STATE, 0, {{0}}}, /* RELAY_STATUS */
{380, STATE, 0, {{0}}}, /* TIME_ESTIMATE_TO_TARGET */
{400, COMMAND, 0, {{0}}}, /* PLAY_TUNE_V2 */
{410, EVENT, 0, {{0}}}, /* EVENT */
{411, STATE, 0, {{2, 1}}}, /* CURRENT_EVENT_SEQUENCE: flags */
{420, CONTROL, 0, {{4, 5}}}, /* RADIO_RC_CHANNELS: flags, target_system, target_component, count */
{421, COMMAND, STEERS, {{0}}}, /* RC_CHANNELS_OVERRIDE_V2 */
{436, STATE, 0, {{0}}}, /* CURRENT_MODE */
{437, STATE, 0, {{0}}}, /* AVAILABLE_MODES_MONITOR */
{440, STATE, 0, {{0}}}, /* ILLUMINATOR_STATUS */
{441, STATE, 0, {{8, 1}}}, /* GNSS_INTEGRITY: id */
{9000, STATE, 0, {{0}}}, /* WHEEL_DISTANCE */
{9005, STATE, 0, {{0}}}, /* WINCH_STATUS */
{10007, COMMAND, 0, {{0}}}, /* UAVIONIX_ADSB_OUT_CONTROL */
{11002, COMMAND, 0, {{0}}}, /* DEVICE_OP_WRITE */
{11004, COMMAND, 0, {{0}}}, /* SECURE_COMMAND */
{11010, STATE, 0, {{48, 1}}}, /* ADAP_TUNING: axis */
{11011, OTHER, STEERS, {{0}}}, /* VISION_POSITION_DELTA */
{11020, STATE, 0, {{0}}}, /* AOA_SSA */
{11030, STATE, 0, {{0}}}, /* ESC_TELEMETRY_1_TO_4 */
{11031, STATE, 0, {{0}}}, /* ESC_TELEMETRY_5_TO_8 */
{11032, STATE, 0, {{0}}}, /* ESC_TELEMETRY_9_TO_12 */
{11033, COMMAND, 0, {{0}}}, /* OSD_PARAM_CONFIG */
{11037, OTHER, STEERS, {{0}}}, /* OBSTACLE_DISTANCE_3D */
{11038, STATE, 0, {{36, 1}}}, /* WATER_DEPTH: id */
{11039, STATE, 0, {{8, 1}}}, /* MCU_STATUS: id */
{11040, STATE, 0, {{0}}}, /* ESC_TELEMETRY_13_TO_16 */
{11041, STATE, 0, {{0}}}, /* ESC_TELEMETRY_17_TO_20 */
{11042, STATE, 0, {{0}}}, /* ESC_TELEMETRY_21_TO_24 */
{11043, STATE, 0, {{0}}}, /* ESC_TELEMETRY_25_TO_28 */
{11044, STATE, 0, {{0}}}, /* ESC_TELEMETRY_29_TO_32 */
{12901, STATE, 0, {{30, 22}}}, /* OPEN_DRONE_ID_LOCATION: target_system, target_component, id_or_mac */
{12904, STATE, 0, {{28, 22}}}, /* OPEN_DRONE_ID_SYSTEM: target_system, target_component, id_or_mac */
{12918, STATE, 0, {{0}}}, /* OPEN_DRONE_ID_ARM_STATUS */
{12920, STATE, 0, {{4, 1}}}, /* HYGROMETER_SENSOR: id */
{50004, COMMAND, 0, {{0}}}, /* CUBEPILOT_FIRMWARE_UPDATE_START */
