# ruff: noqa: RUF001
"""Character F on drawn Chinese forms, with an added recogniser.

python -m benchmarks.chinese_forms RECOGNIZER FONT [--pages 6] [--seed 100]
"""

import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image, ImageDraw, ImageFont

from quadtext.arrays import Pixels
from quadtext.reader import Reader

_TITLES = ["员工入职登记表", "差旅费用报销单", "设备维修申请表", "客户资料变更申请书"]
_FIELDS = {
    "姓名": ["王建国", "李秀英", "陈晓明", "赵丽"],
    "性别": ["男", "女"],
    "出生日期": ["1987年6月12日", "1993年11月3日"],
    "联系电话": ["13805712946", "021-64387752"],
    "家庭住址": ["杭州市西湖区文三路128号", "成都市武侯区人民南路45号"],
    "部门": ["财务部", "技术研发中心", "市场部"],
    "金额": ["3,482.50元", "人民币壹仟贰佰元整"],
    "学历": ["本科", "硕士研究生"],
    "单据编号": ["BX20240318", "第0571号"],
    "审批意见": ["同意，请按规定办理", "材料不全，退回补充"],
    "电子邮箱": ["wang@example.com"],
    "民族": ["汉", "回族"],
}
_NOTES = [
    "注：本表一式两份，请用黑色签字笔如实填写。",
    "本人承诺以上信息真实有效，并于30日内提交原件。",
]


def form(font: Path, seed: int) -> tuple[Pixels, str]:
    """A ruled form, tilted, blurred and with noise, and its text."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(18, 28))
    image = Image.new("RGB", (28 * size, 24 * size), "white")
    pen, texts = ImageDraw.Draw(image), []

    def write(text: str, x: float, y: float, scale: float = 1) -> None:
        pen.text((x * size, y * size), text, "black", ImageFont.truetype(font, size * scale), "lm")
        texts.append(text)

    write(rng.choice(_TITLES), 8, 2, 1.4)
    for row, name in enumerate(rng.permutation(list(_FIELDS))[:8]):
        top = 4 + 2.1 * row
        for left, right, text in (2, 9, name), (9, 26, rng.choice(_FIELDS[name])):
            pen.rectangle([each * size for each in (left, top, right, top + 2.1)], outline="black")
            write(text, left + 0.7, top + 1.05)
    write(rng.choice(_NOTES), 2, 22.3)
    scan = np.asarray(image.rotate(rng.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor="white"))
    noisy = cv2.GaussianBlur(scan, (0, 0), 0.6) * 0.9 + rng.normal(10, 6, (*scan.shape[:2], 1))
    return noisy.clip(0, 255).astype(np.uint8), "".join(texts)


def character_f(pairs: Iterable[tuple[str, str]]) -> float:
    """Of (true, read) texts, whatever the order of their characters."""
    counts = [[Counter("".join(text.split())) for text in pair] for pair in pairs]
    right = sum((wanted & read).total() for wanted, read in counts)
    return 2 * right / sum(wanted.total() + read.total() for wanted, read in counts)


def main(recognizer: str, font: Path, pages: int = 6, seed: int = 100) -> None:
    pairs, unread = [], 0
    with Reader(recognizers=[recognizer]) as reader:
        began = time.perf_counter()
        for pixels, text in (form(font, seed + page) for page in range(pages)):
            result = reader.read(pixels)
            wanted, read = Counter(text), Counter("".join(result.text.split()))
            print("missed", "".join(wanted - read), "| extra", "".join(read - wanted))
            pairs.append((text, result.text))
            unread += len(result.unread)
    seconds = (time.perf_counter() - began) / pages
    print(f"character F {character_f(pairs):.3f}, {unread} places unread, {seconds:.2f} s a page")


if __name__ == "__main__":
    typer.run(main)
