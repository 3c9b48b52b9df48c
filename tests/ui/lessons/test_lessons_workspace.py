def test_lessons_answer_their_controls_present_and_open_in_a_workspace(studio):
    lessons = studio.enter("lessons")
    studio.until(lambda: lessons.frame)
    before = lessons.frame.figures["PSNR, dB"]
    studio.type(lessons.form.controls["share"], 30)
    studio.until(lambda: lessons.frame.figures["PSNR, dB"] > before + 5)
    usual = lessons.text.fontMetrics().height()
    studio.click("Present")
    assert lessons.screen_.isFullScreen() and lessons.text.fontMetrics().height() > 1.3 * usual
    studio.click("Leave (Esc)", within=lessons.screen_)
    assert not lessons.screen_.isWindow() and lessons.screen_.isVisible()
    for number, lesson in enumerate(lessons.lessons):
        for index, step in enumerate(lesson.steps):
            studio.click("Lessons")
            lessons.show_step(number, index)
            studio.until(lambda: lessons.frame)
            opening = step.demo.opening(step.start)
            studio.click(f"Open in {opening.workspace.capitalize()}")
            assert studio.window.tabs.current == opening.workspace
            if opening.workspace == "restore":
                studio.settle()
                assert (studio.choices.task, studio.panel.picker.name) == (
                    opening.task,
                    opening.model,
                )
    assert not studio.failures
