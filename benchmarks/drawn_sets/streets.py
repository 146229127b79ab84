"""Number plates on cars, and words cut from Vietnamese shop signs."""

import random

import cv2
import numpy as np

from benchmarks.drawn_sets.browser import Browser, words
from benchmarks.drawn_sets.drawing import Drawing, photographed, seen_obliquely
from benchmarks.drawn_sets.paperwork import choice, filled
from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.datasets.labels import DONT_CARE

_CAR = 760, 480
# A plate's width and height, its forms (a comma parts two rows), and its colours.
_PLATES = [
    (230, 50, "@@## @@@|@ @@ ####|@@-###-@@|#### @@@|@@ #####|#@# ####", "#eee #111|#ec2 #111"),
    (230, 50, "@@##@@####|@@ ## @ ####|@@@#@##", "#eee #111|#111 #eee"),
    (150, 75, "#@@@###|@@@-####|@@@ ###|### @@@", "#eee #126|#eee #911|#ea3 #113|#dee #111"),
    (130, 92, "##-@#,###.##|@@##,@@@|@@ ##,@ ####", "#eee #111|#ec2 #111"),
]
# Most countries leave out the letters that look like digits.
_ON_PLATES = str.maketrans("IOQ", "HDC")
_STATES = "CALIFORNIA|Texas|NEW YORK|Ontario|Victoria|FLORIDA"
_SIGNS = (
    "Phở bò gia truyền|Cơm tấm sườn bì chả|Bánh mì thịt nướng|Cà phê sữa đá|Nhà thuốc tây"
    "|Sửa chữa xe máy|Cửa hàng tạp hóa|Điện thoại di động|Cắt tóc gội đầu|Nhà nghỉ bình dân"
    "|Vật liệu xây dựng|Bún chả Hà Nội|Trường tiểu học|Ủy ban nhân dân phường|Cấm đỗ xe"
    "|Hủ tiếu Nam Vang|Lẩu dê đặc sản|Giặt ủi lấy liền|Cho thuê phòng trọ|Nước mía siêu sạch"
    "|Vàng bạc đá quý|Công ty cổ phần|Thương mại dịch vụ|Kính mời quý khách|Khuyến mãi lớn"
    "|Giảm giá đặc biệt|Rửa xe thay nhớt|Nội thất gỗ mỹ nghệ|Phòng khám đa khoa|Chợ Bến Thành"
    "|Trà sữa trân châu|Quần áo trẻ em|Mở cửa cả ngày|Giữ gìn vệ sinh chung|Bảo hành miễn phí"
    "|Hải sản tươi sống|Ngân hàng nông nghiệp|Đường một chiều|Chuyên bán sỉ và lẻ|Ốc luộc vỉa hè"
)
_BOARDS = (
    "#c11 #fe3|#fd2 #c11|#14a #fff|#eee #c11|#eee #139|#162 #fff|#222 #fc6|#c11 #fff|#8cd #b12"
)


def _box(x: float, y: float, width: float, height: float, style: str, body: str = "") -> str:
    place = f"position:absolute;left:{x}px;top:{y}px;width:{width}px;height:{height}px"
    return f"<div style='{place};{style}'>{body}</div>"


def _wear(rng: random.Random, width: int, height: int) -> str:
    """Bolts, dirt, chipped paint, and the shadow of the boot's lip."""

    def spot(x: float, y: float, size: float, colour: str, blur: float) -> str:
        style = f"background:{colour};border-radius:50%;filter:blur({blur}px)"
        return _box(x * width - size / 2, y * height - size / 2, size, size, style)

    level, bolt = rng.choice([0.12, 0.12, 0.5]), choice(rng, "#333|#999|#ddd")
    marks = [spot(x, level, 6, bolt, 0) for x in (0.2, 0.8)]
    for size, colour, blur, most in (30, "#5436", 7, 6), (3, "#aaac", 0.4, 25):
        count = rng.randint(0, most)
        marks += [spot(rng.random(), rng.random(), size, colour, blur) for _ in range(count)]
    edge, dark = rng.uniform(15, 55), rng.choice([0, 0.3, 0.55])
    shade = (
        f"linear-gradient({rng.uniform(172, 188)}deg,rgb(0 0 0/{dark}) {edge}%,#0000 {edge + 6}%)"
    )
    return "".join(marks) + _box(-2, -2, width, height, f"background:{shade}")


def _plate(rng: random.Random, browser: Browser) -> str:
    width, height, forms, colours = rng.choice(_PLATES)
    rows, (ground, ink) = (
        filled(rng, forms).translate(_ON_PLATES).split(","),
        choice(rng, colours).split(),
    )
    band = 22 * (width > 200 and rng.random() < 0.7)
    size, centred = 44 if len(rows) == 1 else 38, "display:grid;place-content:center;line-height:1"
    relief = rng.choice(["none", "1px 1px 1px #0008,-1px -1px 1px #fff8"])
    number = "".join(f"<div>{words(row)}</div>" for row in rows)
    style = f"{browser.font(rng, 'plate')}letter-spacing:{rng.uniform(0, 7)}px;"
    style += f"font-size:{size}px;text-shadow:{relief};text-align:center"
    body = f"<div data-fit={width - band - 18} style='{style};white-space:nowrap'>{number}</div>"
    parts = _box(band, 0, width - band - 4, height - 4, centred, body)
    small = f"{browser.font(rng, 'heading')}font-size:11px;text-align:center"
    if band:
        country = words(choice(rng, "D|F|GB|PL|NL|E|CZ"), DONT_CARE)
        parts += _box(
            0, 0, band, height - 4, f"{small};padding-top:28px;background:#139;color:#fff", country
        )
    elif height == 75:
        parts += _box(0, 0, width, 14, small, words(choice(rng, _STATES), DONT_CARE))
    parts += _wear(rng, width, height)
    style = f"background:{ground};color:{ink};border:2px solid #222;border-radius:5px"
    return _box((_CAR[0] - width) / 2, rng.uniform(235, 290), width, height, style, parts)


def car(rng: random.Random, browser: Browser, street: Pixels) -> Drawing:
    """The back or front of a car, in a photo. Only the plate's number counts."""
    paint = f"hsl({rng.randrange(360)} {rng.choice([0, 5, 60])}% {rng.randint(12, 80)}%)"
    shine = f"background:linear-gradient(#fff5,#0000 35%,#fff3 60%,#0008),{paint}"
    lamp = (
        f"background:radial-gradient({choice(rng, '#f53,#700|#fff,#789')});border-radius:9px 30px"
    )
    bars = f"repeating-linear-gradient({rng.choice([0, 90])}deg,#111 0 9px,#777 11px,#111 14px)"
    parts = [
        _box(0, 0, *_CAR, shine),
        _box(
            110,
            20,
            540,
            125,
            "background:linear-gradient(#9ab,#123);border-radius:60px 60px 9px 9px",
        ),
        *(_box(x, 185, 150, 60, lamp) for x in (20, 590)),
        _box(200, 190, 360, rng.choice([8, 70, 170]), f"background:{bars};border-radius:14px"),
        _box(355, 160, 50, 36, "border:5px double #ccc;border-radius:50%"),
        _box(0, 395, 760, 85, "background:linear-gradient(#333,#111 40%,#000)"),
        _plate(rng, browser),
    ]
    ground = cv2.resize(street, (960, 640), interpolation=cv2.INTER_CUBIC)
    # The number is then 13 to 38 pixels high.
    drawing = browser.draw("".join(parts), *_CAR).scaled(rng.uniform(0.2, 0.6))
    centre = np.array([rng.uniform(380, 580), rng.uniform(280, 380)])
    corners = centre + seen_obliquely(rng, drawing.size, 55, 12)
    return photographed(rng, drawing.placed(corners, ground), 1.4)


def sign_crops(rng: random.Random, browser: Browser, *, whole: bool) -> list[tuple[Pixels, str]]:
    """Each of a sign's three lines, or a word of each. A word's crop is 20 to 64 pixels high."""
    lines = [rng.choice([str.upper, str.upper, str.title, str])(choice(rng, _SIGNS)) for _ in "abc"]
    ground, ink = choice(rng, _BOARDS).split()
    effects = ["", "", "text-shadow:2px 2px 1px #000a", f"-webkit-text-stroke:1px {ink}"]
    effects += ["-webkit-text-stroke:4px #0009;paint-order:stroke", "font-style:italic"]
    body = "".join(
        f"<div style='{browser.font(rng, 'vietnamese')}{rng.choice(effects)}'>{words(line)}</div>"
        for line in lines
    )
    style = f"background:{ground};color:{ink};font-size:38px;line-height:{rng.uniform(1.3, 1.6)}"
    board = browser.draw(
        _box(0, 0, 760, 280, f"{style};text-align:center;padding:45px 0", body), 760, 280
    )
    corners = np.array([900, 500]) + seen_obliquely(rng, board.size, 40, 7)
    board = board.placed(corners, np.full((1000, 1800, 3), 110, np.uint8))
    labels = iter(board.labels)
    rows = [[next(labels) for _ in line.split()] for line in lines]
    crops = []
    for chosen in rows if whole else [[rng.choice(row)] for row in rows]:
        height = geometry.sides(chosen[0].outline)[1]
        points = np.concatenate([label.outline for label in chosen])
        margin = height * rng.uniform(0, 0.15)
        left, top = (points.min(0) - margin).astype(int).clip(0)
        right, bottom = (points.max(0) + margin).astype(int)
        crop = Drawing(board.pixels[top:bottom, left:right], board.ink[top:bottom, left:right], [])
        crop = photographed(rng, crop.scaled(rng.uniform(20, 64) / (height + 2 * margin)), 1.2)
        crops.append((crop.pixels, " ".join(label.text for label in chosen)))
    return crops
