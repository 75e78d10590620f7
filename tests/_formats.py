"""Writes XDF streams and EmbracePlus files, from the formats' descriptions."""

import struct

import fastavro


def xdf_stream(number, name, rate, times, values, desc=""):
    def chunk(tag, body):
        return struct.pack("<BIHI", 4, len(body) + 6, tag, number) + body

    header = (
        f"<info><name>{name}</name><type>misc</type><channel_count>1</channel_count>"
        f"<desc>{desc}</desc>"
        f"<nominal_srate>{rate}</nominal_srate><channel_format>float32</channel_format></info>"
    )
    samples = b"".join(struct.pack("<Bdf", 8, *pair) for pair in zip(times, values, strict=True))
    return chunk(2, header.encode()) + chunk(3, struct.pack("<BI", 4, len(times)) + samples)


def write_embrace(path, start, rate=4.00408, skin=range(1, 41), minor=4, **imu):
    def schema(name, value):
        if isinstance(value, dict):
            fields = [{"name": key, "type": schema(name + key, own)} for key, own in value.items()]
            return {"type": "record", "name": name, "fields": fields}
        if isinstance(value, list):
            return {"type": "array", "items": schema(name, (value or [0.0])[0])}
        return "long" if isinstance(value, int) else "double"

    def stream(late, hz, **values):
        return {
            "timestampStart": int((1.7e9 + start + late) * 1e6),
            "samplingFrequency": hz,
            **values,
        }

    imu |= {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768}
    raw = {
        "eda": stream(1, rate, values=list(map(float, skin))),
        "temperature": stream(0, 1.0, values=[33.0] * 10),
        "bvp": {"timestampStart": 0, "samplingFrequency": 0.0, "values": []},
        "accelerometer": stream(0, 2.0, x=[2048] * 20, y=[0] * 20, z=[-1024] * 20, imuParams=imu),
        "systolicPeaks": {
            "peaksTimeNanos": [(1_700_000_001 + start + k) * 10**9 for k in range(5)]
        },
        "tags": {"tagsTimeMicros": [(1_700_000_003 + start) * 10**6]},
    }
    record = {"schemaVersion": {"major": 6, "minor": minor, "patch": 0}, "rawData": raw}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        fastavro.writer(file, schema("a", record), [record])
    return path
