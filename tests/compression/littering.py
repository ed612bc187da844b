"""Image files with an orientation, private tags and stray bytes wherever their format has room."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

SECRET = b"SECRET"
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"


def encoded(pixels, form, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def private_xmp(orientation):
    return xmp(f'tiff:Orientation="{orientation}" photoshop:City="SECRET"')


def private_exif(orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 270: "SECRET", 272: "Pocket 9", 282: 72.0, 283: 72.0})
    exif.update({0x8825: {2: (1.0, 2.0, 3.0), 18: "SECRET"}, 0x8769: {0xA431: "SECRET"}})
    return exif.tobytes()


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def iptc(dataset, text):
    record = bytes([0x1C, 2, dataset]) + len(text).to_bytes(2) + text
    resource = b"8BIM\4\4\0\0" + len(record).to_bytes(4) + record + bytes(len(record) % 2)
    return segment(0xED, b"Photoshop 3.0\0" + resource)


def chunk(name, body):
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def box(name, body):
    return (len(body) + 8).to_bytes(4) + name + body


def _some(rng, choices, chance=0.3):
    return [choices[n] for n in rng.permutation(len(choices)) if rng.random() < chance]


def _turn(rng):
    return int(rng.integers(1, 9))


def _inserted(data, places, pieces, rng):
    for place, piece in sorted(((rng.choice(places), piece) for piece in pieces), reverse=True):
        data = data[:place] + piece + data[place:]
    return data


def _jpeg(pixels, rng):
    data = encoded(pixels, "JPEG", quality=30, progressive=rng.random() < 0.5)
    markers = (b"\xff\xe0", b"\xff\xdb", b"\xff\xc4", b"\xff\xda", b"\xff\xd9")
    places = [at for at in range(len(data)) if data[at : at + 2] in markers]
    pieces = [
        *(segment(0xE1, private_exif(_turn(rng))) for _ in range(2)),
        *(segment(0xE1, XMP_PREFIX + private_xmp(_turn(rng))) for _ in range(2)),
        segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\2\1" + SECRET),  # a thumbnail of two pixels
        segment(0xE0, b"JFXX\0" + SECRET),
        segment(0xE2, b"ICC_PROFILE\0\1\1" + SECRET),
        segment(0xEE, b"Adobe\0\x64\0\0\0\0\1" + SECRET),
        segment(int(rng.integers(0xE3, 0xED)), SECRET),
        segment(0xFE, SECRET) + SECRET,
        iptc(120, SECRET),
    ]
    trailer = _some(rng, [SECRET, encoded(pixels, "JPEG", comment=SECRET)])
    return _inserted(data, places, _some(rng, pieces), rng) + b"".join(trailer)


def _png(pixels, rng):
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 8, 2, 0, 0, 0)
    before = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)
    pixel_data = chunk(b"IDAT", zlib.compress(rows, 9) + b"".join(_some(rng, [SECRET], 0.2)))
    exif = private_exif(_turn(rng))
    raw_exif = f"\nexif\n{len(exif)}\n{exif.hex()}\n".encode()
    pieces = [
        chunk(b"eXIf", private_exif(_turn(rng))[6:]),
        chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(raw_exif, 0)),
        chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + private_xmp(_turn(rng))),
        chunk(b"iTXt", b"Author\0\0\0SECRET\0SECRET\0Ann"),
        chunk(b"tEXt", b"Comment\0" + SECRET),
        chunk(b"prIv", SECRET),
    ]
    places = [len(before), len(before) + len(pixel_data)]
    data = _inserted(before + pixel_data, places, _some(rng, pieces), rng)
    early = [chunk(b"PLTE", SECRET), chunk(b"iCCP", SECRET + b"\0\0" + zlib.compress(SECRET, 0))]
    data = _inserted(data, [len(before)], _some(rng, early), rng)
    return data + chunk(b"IEND", b"") + b"".join(_some(rng, [SECRET]))


def _tags(rng):
    return dict(_some(rng, [("exif", private_exif(_turn(rng))), ("xmp", private_xmp(_turn(rng)))]))


def _webp(pixels, rng):
    data = encoded(pixels, "WEBP", quality=20, **_tags(rng))
    body = data[8:] + b"".join(_some(rng, [b"junk\6\0\0\0" + SECRET]))
    return b"RIFF" + len(body).to_bytes(4, "little") + body + b"".join(_some(rng, [SECRET]))


def _with_stray_boxes(data, rng):
    if rng.random() < 0.3:
        at = data.index(b"mdat") - 4
        data = data[:at] + box(b"mdat", data[at + 8 :] + SECRET)
    return data + b"".join(_some(rng, [box(b"free", SECRET), box(b"uuid", SECRET * 3)]))


def _avif(pixels, rng):
    return _with_stray_boxes(encoded(pixels, "AVIF", quality=20, speed=10, **_tags(rng)), rng)


def _heic(pixels, rng):
    image = pillow_heif.from_pillow(Image.fromarray(pixels))
    image.save(file := io.BytesIO(), quality=20, **_tags(rng))
    return _with_stray_boxes(file.getvalue(), rng)


def _jpeg_2000(pixels, rng):
    is_bare = rng.random() < 0.5
    options = dict(_some(rng, [("comment", SECRET), ("tile_size", (32, 32))], 0.5))
    data = encoded(pixels, "JPEG2000", quality_layers=[12], no_jp2=is_bare, **options)
    at = data.find(b"jp2c") - 4
    stream = data if is_bare else data[at + 8 :]
    if rng.random() < 0.2:
        tile = stream.index(b"\xff\x90\0\x0a")
        length = int.from_bytes(stream[tile + 6 : tile + 10]) + 12
        comment = segment(0x64, b"\0\1" + SECRET)
        header = stream[: tile + 6] + length.to_bytes(4) + stream[tile + 10 : tile + 12]
        stream = header + comment + stream[tile + 12 :]
    stream += b"".join(_some(rng, [SECRET]))
    if is_bare:
        return stream
    boxes = [box(b"xml ", SECRET), box(b"uuid", bytes(16) + SECRET)]
    return b"".join([data[:at], *_some(rng, boxes), box(b"jp2c", stream), *_some(rng, boxes)])


def _tiff(pixels, rng):
    plain = {"metadata": None, "software": False, "compression": "jpeg"}
    tags = [(274, "H", 1, _turn(rng)), (274, "H", 1, 1), (65000, "s", 0, "SECRET")]
    tags = list({tag[0]: tag for tag in _some(rng, tags)}.values())
    description = "SECRET" if rng.random() < 0.2 else None
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=rng.random() < 0.3) as writer:
        writer.write(
            pixels, compressionargs={"level": 20}, extratags=tags, description=description, **plain
        )
        if rng.random() < 0.5:
            writer.write(pixels[::4, ::4], subfiletype=1, description="SECRET", **plain)
    return file.getvalue() + b"".join(_some(rng, [SECRET]))


def _with_trailer(form):
    return lambda pixels, rng: encoded(pixels, form) + SECRET * int(rng.integers(1, 4))


def _ppm(pixels, rng):
    data = encoded(pixels, "PPM")
    return data + SECRET if rng.random() < 0.5 else data.replace(b"\n", b"\n# SECRET\n", 1)


def _npy(pixels, rng):
    np.save(file := io.BytesIO(), pixels)
    return file.getvalue() + SECRET * int(rng.integers(1, 4))


LITTERED = {
    "jpg": _jpeg,
    "png": _png,
    "webp": _webp,
    "avif": _avif,
    "heic": _heic,
    "jp2": _jpeg_2000,
    "tif": _tiff,
    "bmp": _with_trailer("BMP"),
    "gif": _with_trailer("GIF"),
    "qoi": _with_trailer("QOI"),
    "ppm": _ppm,
    "npy": _npy,
}
